"""What several chapters share: their data, their splits, and their sizes in each profile."""
