"""Commands on hosts: approved, unattended or typed, and the hold that follows a fix."""
