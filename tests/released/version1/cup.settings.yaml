# The competition's title, dates and pages. Edit this file, then run `driftcup bundle` again
# with --force. A key that is left empty takes its default.
format_version: 1

title: "Sales: the cup"
description: Predict each batch of a stream, then learn from its labels.
contact_email:
logo:              # a PNG or JPEG file

# Dates are YYYY-MM-DD or YYYY-MM-DD HH:MM, in UTC unless they have an offset.
start: 2027-03-01 18:00+01:00          # default: today
final_start:       # with --final-data; default: 60 days after the start
end: 20270601             # default: none

# Markdown files that replace the default pages. Paths are relative to this file.
overview:
evaluation:
data:
terms:

max_submissions: 100
max_submissions_per_day: 5
memory_limit:      # megabytes; default: 80% of the worker's
cores: 2           # default: all of the worker's
practice_data:     # public datasets to add to the starting kit

docker_image: codalab/codalab-legacy:py312
queue:             # Codabench: the vhost of your own queue of workers
mean_rank: No    # false for a Codabench server older than mid-2026, which refuses the column
