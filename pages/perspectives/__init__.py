"""Where does the cohort differ, and how?"""
