"""What all kinds of job share: reading, waiting, cancelling and deleting."""
