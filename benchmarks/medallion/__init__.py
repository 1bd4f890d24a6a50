"""Bronze (JSON), silver (a drop rule) and gold (a group by), on Headrace and on its peers."""
