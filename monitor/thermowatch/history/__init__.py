"""What has been: every result, summaries of long spans, energy by the day, alarms and cycles."""
