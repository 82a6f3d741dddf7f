"""Several sitters on one page: what is whose, where each goes, and who covers whom."""
