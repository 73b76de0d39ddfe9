"""What the C library of the top-level c_interface/ runs in its Python processes. Nothing else imports it."""
