"""Follows the logs that a service's workers append to, and joins them in one `Monitor`."""
