"""`drivers`: the columns and the segments that go with a high or a low target."""
