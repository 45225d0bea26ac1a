"""The comparison of thresholding strategies by Quevedo, Luaces and Bahamonde (2012), on any data sets."""
