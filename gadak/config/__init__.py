"""The config file, logins and site addresses."""
