"""A copy of the user's workbook with our columns added.

Workbook libraries load a file into a model of their own, and lose what that lacks, such as the stored values
of formulas. So only the XML that must change is edited, and all other parts are copied as they are.
"""
