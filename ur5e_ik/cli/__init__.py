"""The `ur5e_ik` command.

`subcommands` declares each subcommand, with the function that runs it. That function takes the parsed options, and
returns an `output.Answer` for `main` to print.
"""
