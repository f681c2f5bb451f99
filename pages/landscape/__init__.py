"""Risk landscape: how do the risks fall across patients, and who is like this one?"""
