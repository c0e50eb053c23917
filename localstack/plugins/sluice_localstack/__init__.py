"""Plugins that let an unchanged LocalStack run Sluice's stacks without Docker."""
