"""Findings: what should I take away?"""
