"""Review code and plans"""
