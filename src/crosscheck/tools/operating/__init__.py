"""Run crosscheck"""
