# The competition's title, dates and pages. Edit this file, then restart `driftcup serve`, or run
# `driftcup bundle` again with --force. A key that is left empty takes its default.
format_version: 2

title: Learning under drift
description: Predict each batch of a stream, then learn from its labels.
contact_email:
logo:              # a PNG or JPEG file

# Dates are YYYY-MM-DD or YYYY-MM-DD HH:MM, in UTC unless they have an offset.
start:             # default: today
final_start:       # the deadline, with --final-data; default: 60 days after the start
end:               # default: none

# Markdown files that replace the default pages. Paths are relative to this file.
overview:
evaluation:
data:
terms:

registration_auto_approve: false   # Codabench: true lets anyone who can see it join at once
max_submissions: 100
max_submissions_per_day: 5
memory_limit:      # megabytes; default: 80% of the worker's, which `serve` shares among its runs
disk_limit:        # megabytes that a model may write; default: 20000
no_network: true   # false lets submissions use a platform's network; `serve` never does
cores:             # default: all of a platform's worker; under `serve`, one
practice_rows:     # real training rows of each dataset for the starting kit; default: made-up ones
practice_data:     # public datasets to add to the starting kit

# The rest is for bundles only.
docker_image: codalab/codalab-legacy:py312
queue:             # Codabench: the vhost of your own queue of workers
# Codabench: true ranks by the mean rank over the datasets. Only servers from mid-2026 on have that
# column; v1.25 refuses the upload. CodaLab always ranks so.
mean_rank: false
