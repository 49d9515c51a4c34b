# The competition's title, dates and pages. Edit this file, then run `driftcup bundle` again
# with --force. A key that is left empty takes its default.
format_version: 2

title: "Loans: the cup"
description: Predict each batch of a stream, then learn from its labels.
contact_email: cup@example.org
logo:              # a PNG or JPEG file

# Dates are YYYY-MM-DD or YYYY-MM-DD HH:MM, in UTC unless they have an offset.
start: 2040-03-01 18:00+01:00           # default: today
final_start: 2040-05-01     # with --final-data; default: 60 days after the start
end: 2040-06-01             # default: none

# Markdown files that replace the default pages. Paths are relative to this file.
overview:
evaluation:
data:
terms: terms.md

registration_auto_approve: true   # Codabench: true lets anyone who can see it join at once
max_submissions: 40
max_submissions_per_day: 3
memory_limit: 3000    # megabytes; default: 80% of the worker's
disk_limit: 500      # megabytes that a model may write; default: 20000
no_network: true   # false, or empty, lets submissions use the worker's network
cores: 2           # default: all of the worker's
practice_rows:     # put this many of each feedback dataset's training rows into the starting kit
practice_data:     # public datasets to add to the starting kit

docker_image: codalab/codalab-legacy:py39
queue:             # Codabench: the vhost of your own queue of workers
# Codabench: true ranks by the mean rank over the datasets. Only servers from mid-2026 on have that
# column; v1.25 refuses the upload. CodaLab always ranks so.
mean_rank: false
