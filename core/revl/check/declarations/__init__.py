"""Files and what they declare: services, externs, functions and components."""
