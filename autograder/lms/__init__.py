"""The downloads and grade sheets of learning management systems (LMSs).

Each LMS is one module in `adapters`. No code outside this package names an LMS.
"""
