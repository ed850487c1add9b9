"""Cron times, and the scheduler that fires them."""
