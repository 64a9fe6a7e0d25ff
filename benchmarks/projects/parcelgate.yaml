# Model-written and model-labelled. An invented Go service with infrastructure: shipping labels and tracking.
conversations:
  - id: webhook-retries
    turns:
      - user: "merchant webhooks are fire and forget right now. add retries"
      - assistant: "I'll put deliveries in a table and have the dispatcher poll it with `FOR UPDATE SKIP LOCKED`, with exponential backoff and jitter. When should it give up?"
      - user: "8 attempts, spread over about 6 hours. tracking updates are worthless after that"
      - edit: internal/webhook/dispatcher.go
      - edit: migrations/0019_deliveries.sql
      - assistant: "Deliveries get 8 attempts over roughly 6 hours and are then marked dead. Any 2xx response counts as success."
  - id: rename-package
    turns:
      - user: "move internal/util/addr.go to internal/address and fix imports"
      - edit: internal/address/address.go
      - assistant: "Moved it and updated 14 imports in the label, rates and carrier packages. `go build ./...` succeeds."
  - id: deploy-502
    turns:
      - user: "we get a burst of 502s on every deploy, maybe 10 seconds worth"
      - assistant: "New pods are probably receiving traffic before they are ready. I'll make the readiness probe stricter."
      - edit: deploy/helm/templates/deployment.yaml
      - user: "no change. the ALB log has the OLD pod ips as the target on those"
      - assistant: |
          That rules out readiness. I lined up the load balancer log with the pod events, and the sequence is:

          1. Kubernetes sends SIGTERM and starts removing the endpoint at the same moment.
          2. Our server calls `Shutdown` immediately and closes its listener.
          3. The ALB takes up to 15 seconds to deregister the target, and keeps sending requests to the closed port meanwhile.

          The pod has to keep serving until the load balancer has let go of it:

          ```yaml
          terminationGracePeriodSeconds: 55
          lifecycle:
            preStop:
              sleep:
                seconds: 20
          ```

          The grace period covers the preStop sleep plus the slowest label purchase that might be in flight. I used the native sleep action because the image has no shell.

          **Verification:** I rolled staging three times under 200 requests per second and saw no errors, against about 900 per rollout before. I also reverted my readiness change, since it only made rollouts slower and had nothing to do with the cause. Production will pick this up with the next release; that rollout will still show errors, because the outgoing pods have the old spec.
      - edit: deploy/helm/templates/deployment.yaml
      - user: "nice"
  - id: db-pool
    turns:
      - user: "what's pgxpool MaxConns set to? seeing acquire waits"
      - assistant: "It is unset, so 4 on these nodes. The autoscaler goes up to 20 pods. I'd suggest 25 per pod, or do you have a number in mind?"
      - user: "Nine. Ten hits the RDS cap of 200 with nothing left for migrations."
      - edit: internal/store/pool.go
      - assistant: "Set to 9."
  - id: golangci
    turns:
      - user: "golangci-lint is failing in CI"
      - assistant: "errcheck flags three unchecked `Close` calls in the carrier clients, and there is a shadowed `err` in the tracking poller."
      - edit: internal/carrier/dhl/client.go
      - edit: internal/tracking/poller.go
      - assistant: "Fixed all four. The linter passes locally."
  - id: label-no-retry
    turns:
      - user: "carrier calls time out now and then, make that more robust"
      - edit: internal/carrier/transport.go
      - assistant: "I wrapped the shared HTTP transport so that every carrier request is retried three times on a timeout."
      - user: "absolutely not for buying labels. a timeout doesn't mean it failed, they charge us each time and ignore idempotency keys. rates and tracking can retry, purchase can't"
      - assistant: "Understood. What should the shipment look like after a purchase times out?"
      - user: "park it as purchase_unknown and have the reconciler look it up by our reference"
      - edit: internal/label/purchase.go
      - edit: internal/label/reconciler.go
      - assistant: "Purchases are sent once. On a timeout the API answers 202, the shipment becomes `purchase_unknown`, and the reconciler resolves it with the carrier."
  - id: explain-terraform
    turns:
      - user: "give me a quick tour of infra/"
      - assistant: |
          - `modules/network`: the VPC and subnets
          - `modules/eks`: the cluster and node groups
          - `modules/rds`: Postgres and its parameter group
          - `modules/storage`: the S3 bucket for labels
          - `envs/staging` and `envs/prod`: the Terraform roots that call those modules

          The Helm chart lives separately, under `deploy/helm`.
  - id: metric-labels
    turns:
      - user: "prometheus fell over last night, out of memory"
      - assistant: "Retention went up recently, which could be the cause. Checking the TSDB status before I change it."
      - assistant: "It isn't retention. `http_request_duration_seconds` has 3.1 million series, because a `merchant_id` label was added on Tuesday and multiplies every bucket."
      - user: "rip it out. plan_tier is ok as a label, there's only 4. per customer questions get answered from Loki"
      - edit: internal/obs/metrics.go
      - assistant: "Replaced it with `plan_tier`. The merchant is still on every access log line."
      - user: "also can you add a make target for running the mock carrier"
      - edit: Makefile
      - assistant: "`make mock-carrier` starts it in the foreground."
  - id: rate-limit
    turns:
      - user: "one merchant's script is hammering /v1/rates. need a limiter"
      - edit: internal/api/limit.go
      - assistant: "I added a token bucket per client IP."
      - user: "not IP, half our merchants come through the same shop platform's egress. per API key, 50 rps with burst 100"
      - edit: internal/api/limit.go
      - assistant: "It is now per API key at 50 rps, burst 100, shared across pods through Redis. Rejected calls get 429 with `Retry-After`."
  - id: race-tests
    turns:
      - user: "go test -race ./... pls"
      - assistant: "All 22 packages pass with no races reported. The slowest is `internal/webhook` at 19 seconds."
  - id: label-retention
    turns:
      - user: "terraform plan shows a tag diff on the labels bucket, what's that"
      - assistant: "Someone added a cost-centre tag in the console. I've added it to the module, and the plan is empty."
      - edit: infra/modules/storage/main.tf
      - user: "how big is that bucket anyway"
      - assistant: "4.2 TB, and nothing is ever removed. I could move old objects to Glacier."
      - user: "no archive, they have home addresses on them. delete after 120 days, that's the longest carrier claim window. the customs/ prefix is the exception, 7 years by law"
      - edit: infra/modules/storage/lifecycle.tf
      - assistant: "Added the two lifecycle rules."
      - user: "and bump the aws provider patch version"
      - assistant: "Bumped, and the lock file is updated."
  - id: weekend-outage
    turns:
      - user: "a big shop's endpoint was down from friday night to monday and they lost every event. we stop trying way too soon. keep knocking for 72 hours"
      - assistant: "With the same curve that would leave very long pauses at the end. Shall I cap the pause?"
      - user: "yeah at most 2h between tries. and if they answer 410 stop at once"
      - edit: internal/webhook/dispatcher.go
      - assistant: "The dispatcher now goes by age instead of a count: it keeps trying for 72 hours, at most 2h apart. A 410 disables the endpoint."
  - id: grpc-question
    turns:
      - user: "would it be worth splitting the tracking poller into its own service"
      - assistant: "It depends on whether it needs to scale separately from the API. Do you have CPU figures for the poller at peak?"
      - user: "not handy. another time"
  - id: quota-per-account
    turns:
      - user: "people figured out they can mint more tokens to get around throttling. count it against the whole merchant account"
      - assistant: "Some accounts legitimately run several warehouses. The busiest peaks at 95 calls a second in total."
      - user: "then 120 a second per account, no separate allowance for spikes"
      - edit: internal/api/limit.go
      - assistant: "Throttling is now 120 a second per account, however many credentials it has."
commits:
  - {id: c-migrate-job, subject: "Run migrations from a Helm hook", body: "When every pod migrated at startup, the ones waiting on the advisory lock failed their liveness probe and were killed. A single pre-upgrade Job runs them now.", path: deploy/helm/templates/migrate.yaml}
  - {id: c-one-nat, subject: "Send all egress through one NAT gateway", body: "Two carriers allowlist our Elastic IP and take six weeks to add another. A gateway per zone made two thirds of their calls fail.", path: infra/modules/network/nat.tf}
  - {id: c-build-cache, subject: "Cache Go modules in the image build", body: "Downloading them on each build took longer than compiling.", path: Dockerfile}
prompts:
  - {text: "write the webhook retry section of the public API docs", wants: [weekend-outage, webhook-retries], must: [["72 hours"]], stale: ["8 attempts", "6 hours"]}
  - {text: "customer is taking their server offline for a day of maintenance, will they miss notifications from us?", wants: [weekend-outage, webhook-retries], must: [["72 hours"]], stale: ["8 attempts", "6 hours"]}
  - {text: "k6 script to check the rate limiter kicks in at the right point", wants: [quota-per-account, rate-limit], must: [["120 a second"]], stale: ["50 rps", "burst 100"]}
  - {text: "the new returns-portal chart throws 502s for a few secs whenever it rolls", wants: [deploy-502], must: [["preStop"]]}
  - {text: "raise the HPA max to 40 pods for black friday", wants: [db-pool], must: [["cap of 200"]]}
  - text: |
      prod, right after scaling up by hand
      level=ERROR msg="create shipment" err="failed to connect to `user=parcelgate database=parcelgate`: server error: FATAL: remaining connection slots are reserved (SQLSTATE 53300)"
      level=ERROR msg="pgxpool acquire" err="context deadline exceeded"
    wants: [db-pool]
    must: [["cap of 200", "Nine"]]
  - {text: "Implement BuyLabel for the new DPD client. Their sandbox is flaky and times out a lot, so handle that sensibly.", wants: [label-no-retry], must: [["purchase_unknown"]]}
  - {text: "add a prometheus counter of labels bought by merchant", wants: [metric-labels], must: [["plan_tier", "3.1 million series"]]}
  - {text: "support wants to reprint a label from last year and S3 says NoSuchKey", wants: [label-retention], must: [["120 days"]]}
  - {text: "privacy questionnaire asks how long we keep documents showing where recipients live", wants: [label-retention], must: [["120 days"], ["7 years"]]}
  - {text: "simplify things and just call migrate.Up() in main.go", wants: [c-migrate-job], must: [["advisory lock", "liveness probe"]]}
  - {text: "single NAT gateway is a SPOF, make it one per AZ", wants: [c-one-nat], must: [["allowlist"]]}
  - {text: "shoud we also throttle by source ip? seems like an easy win", wants: [rate-limit], must: [["shop platform"]], fine: [quota-per-account]}
  - {text: "why doesn't purchase.go use the retrying transport like everything else? looks like an oversight", wants: [label-no-retry], must: [["charge us each time", "ignore idempotency keys"]]}
  - {text: "the barcode on 4x6 ZPL labels is cut off at the right edge", wants: [], fine: []}
  - {text: "add a description field to webhook endpoints so merchants can tell them apart", wants: [], fine: []}
  - {text: "address.Normalize should uppercase canadian postal codes", wants: [], fine: []}
  - {text: "map DHL's 'held at depot' code to our exception status in the tracking poller", wants: [], fine: []}
  - {text: "migrate the golangci config to the v2 format", wants: [], fine: []}
  - {text: "add descriptions to the terraform variables in modules/eks", wants: [], fine: [explain-terraform]}
  - {text: "sort the /v1/rates response by price, cheapest first", wants: [], fine: []}
  - {text: "helm lint complains that Chart.yaml has no icon and the appVersion isn't quoted", wants: [], fine: []}
  - text: |
      panic: runtime error: invalid memory address or nil pointer dereference
      goroutine 412 [running]:
      parcelgate/internal/api.shipmentToJSON(...)
          /src/internal/api/shipments.go:188 +0x1c4
      happens when there's no return address
    wants: []
    fine: []
  - {text: "show the last four characters of each API key in the list endpoint", wants: [], fine: []}
  - {text: "mock carrier should return a couple of different service levels, it only has ground", wants: [], fine: []}
  - {text: "convert the store tests to table driven with t.Run", wants: [], fine: []}
  - {text: "The latency panel in the grafana dashboard json is in seconds but the axis says ms. Fix the unit.", wants: [], fine: []}
  - {text: "post the git sha to slack when a staging deploy finishes", wants: [], fine: []}
  - {text: "validate that parcel weight is positive when creating a shipment", wants: [], fine: []}
  - {text: "retry that", wants: [], fine: []}
  - {text: "rebase on main and fix the conflicts", wants: [], fine: []}
  - {text: "don't apply yet, just show me the plan", wants: [], fine: []}
  - {text: "CI is red again, have a look", wants: [], fine: []}
  - {text: "ok keep going", wants: [], fine: []}
  - {text: "are you sure? read the file again", wants: [], fine: []}
  - {text: "add a test for that and then open the PR", wants: [], fine: []}
