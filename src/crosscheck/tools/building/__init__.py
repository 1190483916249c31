"""Build with several models"""
