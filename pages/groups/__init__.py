"""Groups: which combinations mark high or low risk?"""
