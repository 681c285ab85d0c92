"""The JSON documents, whose keys are a promise. Each key is a field of a struct here, and the schema is made from them.

A field takes the value of the result's attribute of that name, unless `project` is given another. What no struct names
stays out, so a new field of a result never leaks.
"""
