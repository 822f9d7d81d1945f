"""From past demand to the design matrix that the network reads.

In order: `seasonal_profile` (what is usual), `residuals` (how recent days differed from it),
`regressors` (reasons to expect a difference again) and `design_matrix` (all of it, by sample).
A sample's features use only the flows before its origin.
"""
