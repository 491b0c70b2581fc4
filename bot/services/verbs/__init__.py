"""What each verb of /commits does."""
