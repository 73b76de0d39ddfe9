"""The `ur5e_ik` command."""
