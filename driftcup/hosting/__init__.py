"""What goes to and from a platform: bundles, starting kits and packed submissions."""
