"""The plots and exports of any job's stored result."""
