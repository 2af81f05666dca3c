"""The local web page on which a person marks written answers and figures."""
