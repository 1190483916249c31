"""Grade and check"""
