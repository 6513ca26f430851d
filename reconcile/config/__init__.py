"""Every accepted spelling of the configuration, turned into one typed `Config`."""
