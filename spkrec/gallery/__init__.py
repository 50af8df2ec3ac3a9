"""Who is enrolled: labels, models and enrolment speech. Nothing here is changed in place."""
