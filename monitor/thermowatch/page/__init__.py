"""The status page and the replay report: one document, drawn from what each kind declares."""
