"""Factors: which features and sets explain the response?"""
