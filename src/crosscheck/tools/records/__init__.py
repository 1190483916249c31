"""Look back"""
