"""Ask a panel"""
