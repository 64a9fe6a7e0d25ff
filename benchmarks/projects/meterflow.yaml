# Model-written and model-labelled. An invented Python data pipeline: smart-meter readings into a warehouse.
conversations:
  - id: late-readings
    turns:
      - user: "daily_consumption totals are lower than the raw table for last week. why"
      - assistant: "The incremental model only processes yesterday's partition, but meters that lose signal upload their readings later. About 1.8% of rows arrive after their day has been built."
      - assistant: "I can rebuild a trailing range on every run. How far back should it go?"
      - user: "3 days. covers nearly all of it and a full refresh is 2TB a pop"
      - edit: dbt/models/marts/daily_consumption.sql
      - assistant: "The model now uses `insert_overwrite` with a lookback of 3 days. Last week's totals match raw to within 0.1%."
  - id: ruff-ingest
    turns:
      - user: "run ruff and mypy on ingest/ and clean up"
      - assistant: "Ruff reports 17 findings, mostly import order. mypy wants return types on three functions in the SFTP client."
      - edit: ingest/sftp.py
      - edit: ingest/parse_readings.py
      - assistant: "Both are clean now. No behaviour changed."
  - id: dedupe-key
    turns:
      - user: "we have duplicate readings in staging, the vendor resends files sometimes. dedupe them"
      - edit: dbt/models/staging/stg_readings.sql
      - assistant: "I keep one row per meter and interval, choosing the latest `loaded_at`."
      - user: "wrong on both counts. solar homes have an import and an export channel in the same interval, you just threw one away. and loaded_at is when WE got it, replaying an old file would overwrite a correction. highest revision_no wins"
      - edit: dbt/models/staging/stg_readings.sql
      - assistant: |
          Fixed:

          ```sql
          qualify row_number() over (
            partition by meter_id, channel, interval_start
            order by revision_no desc
          ) = 1
          ```

          This removes 84,112 rows from March, and the export channel is intact.
  - id: worker-oom
    turns:
      - user: "parse_readings task keeps dying with return code -9 on the big monday file"
      - assistant: "That is the OOM killer. The file is probably being read whole, so I'll switch to chunked reading."
      - edit: ingest/parse_readings.py
      - user: "died again, just later"
      - assistant: "So something accumulates across chunks. Running it under memray."
      - assistant: |
          Found it, and it was not the size of the input.

          ## Root cause
          `pq.write_to_dataset` was called with `partition_cols=["meter_id"]`. That keeps an open writer with its own buffer for every distinct meter, and the Monday file has about 190,000 of them. Reading in chunks only delayed the point at which they were all open.

          ## Fix
          ```python
          pq.write_to_dataset(
              table.sort_by("meter_id"),
              root,
              partition_cols=["reading_date"],
          )
          ```
          Files are partitioned by `reading_date` only and sorted by meter inside each file, so row-group statistics still make single-meter lookups quick.

          ## Result
          | | before | after |
          |---|---|---|
          | peak memory | over 8 GB | 900 MB |
          | files written | 190,000 | 7 |
          | run time | killed | 4 min |

          I left the chunked reader in, since it does no harm. The worker's memory limit does not need to be raised, and I have cleared the failed task so that the scheduler picks it up again. The partial output from the two killed runs was still in the scratch folder, so I removed that as well.
      - edit: ingest/write_parquet.py
  - id: explain-dag
    turns:
      - user: "what does dags/nightly.py actually do, in order"
      - assistant: "It waits for the vendor's files, parses them to Parquet, loads them into BigQuery, runs `dbt build` and then triggers the billing export. The weather fetch runs in parallel with the parse step."
      - user: "thanks"
  - id: gap-fill
    turns:
      - user: "need to estimate missing half hours before billing sees them"
      - assistant: "I can interpolate linearly between the neighbouring readings. What is the longest run of missing intervals that should be interpolated?"
      - user: "Four. Longer flattens the evening peak."
      - assistant: "And beyond four intervals?"
      - user: "copy the same weekday from the week before. either way quality_flag = 'E', the regulator needs estimates to be identifiable"
      - edit: transforms/gaps.py
      - assistant: "Implemented, with tests on both sides of the boundary."
  - id: rename-columns
    turns:
      - user: "rename the cte's in tariff_costs.sql, a/b/c is unreadable"
      - edit: dbt/models/marts/tariff_costs.sql
      - assistant: "They are now `readings`, `rates` and `priced`. The compiled query returns the same rows."
  - id: alert-routing
    turns:
      - user: "got paged at 4am because the weather fetch failed. this has to stop"
      - assistant: "`default_args` attaches the PagerDuty callback to every task. Which failures are worth waking someone for?"
      - user: "only billing_export, and only if it isn't delivered by 06:15, that's when the invoice run picks it up. everything else goes to #data-alerts"
      - edit: dags/callbacks.py
      - assistant: "Done. There is one deadline check that pages, and all task failures post to Slack."
      - user: "different thing, my local airflow ui shows all the example dags"
      - edit: docker-compose.yml
      - assistant: "Set `AIRFLOW__CORE__LOAD_EXAMPLES` to false. Restart the containers and they will disappear."
      - user: "yep gone"
  - id: research-share
    turns:
      - user: "the university wants a sample of household consumption. prepare an extract"
      - edit: exports/research.py
      - assistant: "The extract replaces `meter_id` with its SHA-256 and keeps the postcode for regional analysis."
      - user: "meter ids are 13 digits, anyone can enumerate a plain hash. HMAC with a separate key per recipient. and postcode district only, drop any district with fewer than 25 households"
      - edit: exports/research.py
      - assistant: |
          Updated. For data that leaves the company:

          - Identifiers are HMAC-SHA256 with a key per recipient, held in Secret Manager, so two recipients cannot join their copies.
          - Location is cut to the postcode district.
          - Districts with fewer than 25 households are suppressed, which removes 0.6% of this sample.
  - id: pytest-run
    turns:
      - user: "run pytest"
      - assistant: "211 passed, 2 failed. Both failures in `test_weather.py` point to a fixture file that was moved."
      - edit: tests/test_weather.py
      - assistant: "Corrected the path. 213 passed."
  - id: backfill-limit
    turns:
      - user: "my backfill of january is failing halfway with 'Error reading SSH protocol banner'"
      - assistant: "This is usually a slow handshake. I'll raise paramiko's `banner_timeout`."
      - edit: ingest/sftp.py
      - user: "now even the nightly can't connect. vendor just emailed, they ban our IP for an hour above 6 concurrent sessions"
      - assistant: "That explains it: the backfill opened 16. I reverted the timeout and put every SFTP task in an Airflow pool, `vendor_sftp`. Should it have six slots?"
      - user: "5, leave one for poking around by hand"
      - edit: dags/pools.json
      - assistant: "`vendor_sftp` has 5 slots."
  - id: rural-catchup
    turns:
      - user: "the new rural meters on the radio mesh only phone home weekly so their usage never makes it into the mart. widen how much we recompute each night"
      - assistant: "The longest delay I see for that fleet is nine days. Recomputing ten would raise the nightly scan from 40 GB to about 130 GB."
      - user: "fine, 10 days. anything older goes in late_adjustments, finance doesn't want closed periods moving"
      - edit: dbt/models/marts/daily_consumption.sql
      - edit: dbt/models/marts/late_adjustments.sql
      - assistant: "Each run now recomputes 10 days, and older arrivals are recorded in `late_adjustments`."
  - id: forecast-question
    turns:
      - user: "is the demand forecast notebook still used by anyone"
      - assistant: "No DAG refers to `notebooks/forecast.ipynb`, but I can't tell whether someone runs it manually. Do you want me to check the BigQuery audit log?"
  - id: short-outages
    turns:
      - user: "audit finding: we draw a straight line through holes that are too wide. the industry code allows one hour at most"
      - assistant: "One hour is two intervals. I'll lower `MAX_INTERP`; wider holes take the existing fallback."
      - user: "change that as well, a single prior week is garbage after a holiday. median of the last 6 matching days"
      - edit: transforms/gaps.py
      - assistant: "Holes of up to two intervals are interpolated. Anything wider uses the median of the last 6 matching days. The rows are flagged as before."
commits:
  - {id: c-integer-wh, subject: "Store energy as integer watt-hours", body: "Summing float kWh gave totals that differed from the billing system by a penny, depending on row order. Keep INT64 watt-hours throughout and convert only for display.", path: ingest/schema.py}
  - {id: c-pin-paramiko, subject: "Pin paramiko below 4", body: "The vendor's server offers only a DSA host key, and version 4 removed support for those. Lift the pin once they replace the key.", path: pyproject.toml}
  - {id: c-docs-ci, subject: "Build dbt docs only on main", body: "Nobody opened the branch previews, and they added two minutes to each pull request.", path: .github/workflows/ci.yml}
prompts:
  - {text: "making an incremental hourly_consumption model. what lookback should it use for late readings?", wants: [rural-catchup, late-readings], must: [["10 days"]], stale: ["3 days"]}
  - {text: "a meter just uploaded two months of backlog. will that change figures finance already closed?", wants: [rural-catchup], must: [["late_adjustments"]], fine: [late-readings]}
  - {text: "document how we estimate missing intervals for the billing team", wants: [short-outages, gap-fill], must: [["two intervals", "one hour"], ["median"]], stale: ["four intervals", "the week before"]}
  - {text: "how can i tell estimated readings from real ones in a query", wants: [gap-fill], must: [["quality_flag"]], fine: [short-outages]}
  - {text: "add a dbt uniqueness test to stg_readings", wants: [dedupe-key], must: [["channel"]]}
  - {text: "if the supplier sends us two different values for the same half hour which one do we believe", wants: [dedupe-key], must: [["revision_no"]]}
  - {text: "single meter lookups on the lake are slowish, lets partiton the parquet by meter_id", wants: [worker-oom], must: [["open writer", "190,000"]]}
  - {text: "I've added a carbon_intensity DAG. Hook up failure notifications, should it go to pagerduty?", wants: [alert-routing], must: [["#data-alerts", "only billing_export"]]}
  - {text: "The city council asked for per-home usage for their insulation scheme. Put together something we can send them without identifying anyone.", wants: [research-share], must: [["HMAC"], ["25 households"]]}
  - text: |
      new gas dag, fans out one download per region
      [02:10:44] {transport.py:1909} ERROR - Exception (client): Error reading SSH protocol banner
      Traceback (most recent call last):
        File "/opt/airflow/ingest/gas.py", line 31, in download
          client.connect(host, username=user, pkey=key)
      paramiko.ssh_exception.SSHException: Error reading SSH protocol banner
    wants: [backfill-limit]
    must: [["vendor_sftp", "6 concurrent sessions"]]
    fine: [c-pin-paramiko]
  - {text: "need to re-download all of last year from the vendor, crank the parallelism so it's done today", wants: [backfill-limit], must: [["ban our IP", "5 slots"]]}
  - {text: "add a float kwh column for the EV charger feed to the schema", wants: [c-integer-wh], must: [["watt-hours"]]}
  - {text: "renovate wants to bump paramiko, ok to merge?", wants: [c-pin-paramiko], must: [["DSA"]]}
  - {text: "whats the latest the billing export can finish? want to start the nightly later", wants: [alert-routing], must: [["06:15"]], fine: [explain-dag]}
  - {text: "add humidity to the fields the weather fetch pulls", wants: [], fine: []}
  - {text: "tariff_costs.sql needs to join the new standing_charges seed on tariff_code", wants: [], fine: []}
  - {text: "give parse_readings a --help text and a usage example in the docstring", wants: [], fine: []}
  - {text: "switch the ruff config from ruff.toml into pyproject", wants: [], fine: []}
  - {text: "tag each dag with its owning team so I can filter in the airflow ui", wants: [], fine: []}
  - {text: "how many meters do we have per manufacturer? quick query on dim_meters", wants: [], fine: []}
  - {text: "test_weather.py hits the real api in one test, mock it", wants: [], fine: [pytest-run]}
  - {text: "strip the cell outputs from the forecast notebook, the diff is enormous", wants: [], fine: []}
  - text: |
      Compilation Error in model dim_households (models/marts/dim_households.sql)
        'dbt_utils' is undefined. This can happen when calling a macro that does not exist.
    wants: []
    fine: []
  - {text: "replace os.path with pathlib in ingest/sftp.py", wants: [], fine: []}
  - {text: "Give the analysts group read access to the marts dataset in BigQuery. It should go through the grants config and not the console.", wants: [], fine: []}
  - {text: "the consumption chart in the streamlit app has its legend on top of the lines", wants: [], fine: []}
  - {text: "postgres in docker-compose clashes with my local one, map it to another port", wants: [], fine: []}
  - {text: "log the row count at the end of the billing export", wants: [], fine: []}
  - {text: "parametrize the three nearly identical vendor filename tests", wants: [], fine: []}
  - {text: "hmm that's still broken, check the logs", wants: [], fine: []}
  - {text: "yes do that", wants: [], fine: []}
  - {text: "try it again, I've refreshed my credentials", wants: [], fine: []}
  - {text: "can you make that less clever, I can't follow it", wants: [], fine: []}
  - {text: "split this into two commits", wants: [], fine: []}
  - {text: "how long is that going to take to run?", wants: [], fine: []}
  - {text: "remove the debug prints and we're done", wants: [], fine: []}
