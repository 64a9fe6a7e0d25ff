# Model-written and model-labelled. An invented Java backend: home insurance claims. Long, untidy conversations.
conversations:
  - id: payout-resend
    turns:
      - user: "Finance found a claimant who was paid 2,340 twice for one burst pipe. Log has a SocketTimeoutException from the bank at 11:02:14 and then a 201 three seconds later. Have a look at PayoutDispatcher, I think the whole failure path there was never thought through"
      - assistant: "I'll start with the dispatcher and the client it wraps. `BankClient.submit` carries `@Retryable` with no exception filter, so anything thrown triggers three immediate attempts. The bank had most likely booked the first transfer before our socket gave up."
      - edit: src/main/java/com/coverdesk/payout/BankClient.java
      - assistant: "I've added an `Idempotency-Key` header derived from the payout id and switched to exponential backoff starting at two seconds. That is the standard way to make a payment call safe to repeat."
      - user: "They ignore that header, we asked them last year. If it times out we do not send it again, full stop. Park it as UNCONFIRMED and let the morning statement tell us whether the money left."
      - edit: src/main/java/com/coverdesk/payout/PayoutDispatcher.java
      - assistant: "Understood, the header is gone. I've added the new status and taught the statement matcher to resolve it either way. For the remaining errors I'm treating every 5xx as safe to repeat, since the server reported a failure."
      - user: "btw if PayoutIT goes red it's the testcontainers port thing, not you. And no, not every 5xx. A 502 or 504 comes from their proxy and the transfer may well have gone through behind it. Only 503 is safe."
      - assistant: "Good point. Gateway errors now take the same path as a timeout. How persistent should the safe case be? I'd suggest ten attempts with jitter over about five minutes."
      - user: "their maintenance windows run about an hour so that would all land inside one. four attempts, 25 minutes apart. also please don't call it RetryHelper, we have three classes called Helper already"
      - edit: src/main/java/com/coverdesk/payout/ResubmissionSchedule.java
      - assistant: "Renamed it to `ResubmissionSchedule`. The next attempt is stored on the row so it survives a deploy. The scheduler polls around the clock, so a payout goes out as soon as it is due."
      - user: "Not around the clock. Nothing goes to the bank after 15:40, anything later gets tomorrow's value date and the letter we print is then wrong. Hold it for the next working day."
      - edit: src/main/java/com/coverdesk/payout/PayoutDispatcher.java
      - assistant: |
          Done, and the payout module's 64 tests pass. Here is where we ended up:

          - A timeout, 502 or 504 is never resent. The payout becomes `UNCONFIRMED` until the morning statement settles it, because the bank ignores idempotency keys.
          - Only 503 is retried: four attempts, 25 minutes apart.
          - Nothing is submitted after 15:40; it waits for the next working day.

          Would you like me to add a dashboard panel for parked payouts too?
      - user: "later. I'll ship this thursday once finance has clawed the money back"
  - id: spotless-upgrade
    turns:
      - user: "build is red after the spotless bump, just make it green"
      - assistant: "Running `./gradlew spotlessCheck` to see the extent of it. There are violations in 37 files, nearly all of them the way switch expressions are wrapped."
      - edit: src/main/java/com/coverdesk/claim/ClaimService.java
      - edit: src/main/java/com/coverdesk/payout/PayoutMapper.java
      - assistant: "I ran `spotlessApply`. Checkstyle then complained about two unused imports in `PayoutMapper` and a missing Javadoc period in `AttachmentController`, which I fixed too."
      - user: "did it touch the generated openapi stuff"
      - assistant: "No, nothing under `build/generated` changed. The diff is whitespace and imports, and `./gradlew check` finishes in 3m 12s with no failures."
      - user: "k"
  - id: pool-hang
    turns:
      - user: |
          storm came through last night, lots of people filing at once, and the service froze twice. restart fixes it for a while.
          java.sql.SQLTransientConnectionException: HikariPool-1 - Connection is not available, request timed out after 30000ms (total=20, active=20, idle=0, waiting=143)
      - assistant: "All twenty connections are busy with 143 threads waiting, which suggests the pool is simply too small for a surge. I'll raise `maximum-pool-size` to 60."
      - edit: src/main/resources/application.yml
      - user: "ran the gatling scenario against that. takes a bit longer, then the same wall at active=60. and the database is asleep, 2% cpu"
      - assistant: |
          An idle database with a full pool is the classic sign of a leak. `ClaimExportDao` opens a `Stream` and I can't see it being closed:

          ```java
          Stream<ClaimRow> rows = jdbc.queryForStream(SQL, mapper);
          return rows.map(this::toCsv).toList();
          ```

          I'm wrapping it in try-with-resources and turning on leak detection. I'm fairly confident this is the cause.
      - edit: src/main/java/com/coverdesk/export/ClaimExportDao.java
      - user: "the scenario never calls export. still hangs. I put a thread dump in /tmp/td.txt, read that before guessing again"
      - assistant: "You're right, and I apologise for jumping ahead. Reading the dump now, grouping threads by their top application frame."
      - assistant: "Every thread that owns a connection is blocked in `AuditTrail.record`, waiting for another. That method is `REQUIRES_NEW`, so each request needs a second connection while still holding its first, and once enough arrive together they all wait on each other. No pool size cures that."
      - user: "huh. it was done that way so the audit row survives a rollback, compliance needs that"
      - assistant: "We can keep that property. I could give auditing its own small DataSource, or collect the entries in memory and write them once the outer transaction has let go of its connection."
      - user: "second one. and put the pool back to 20, the DBAs give us 100 across five pods"
      - edit: src/main/java/com/coverdesk/audit/AuditTrail.java
      - edit: src/test/java/com/coverdesk/ArchitectureTest.java
      - assistant: "Audit entries are now written through `AfterCompletionWriter`, on commit or rollback alike, and anything else that must outlive a rollback should use it instead of a nested transaction. The pool is back to 20. Gatling holds 400 users with a peak of 11 active connections."
      - user: "finally. going to bed"
  - id: contents-depreciation
    turns:
      - user: "contents items are paid at purchase price. need wear and tear"
      - assistant: |
          Great, let me explore the valuation code first so that I understand the current behaviour.

          `ItemValuer.value()` returns `item.purchasePrice()` capped by the single-article limit, and the purchase date is captured but never read. There are several established approaches here, including declining balance, sum of the years' digits and straight line. Declining balance tends to mirror second-hand prices most closely, so I'll go with that:

          ```java
          public Money value(ContentsItem item, LocalDate lossDate) {
              long years = ChronoUnit.YEARS.between(item.purchasedOn(), lossDate);
              BigDecimal factor = BigDecimal.ONE.subtract(RATE).pow((int) years);
              return item.purchasePrice().times(factor).min(singleArticleLimit);
          }
          ```

          I've set `RATE` to 0.20 as a sensible default. This keeps the calculation simple, predictable and easy to extend with per-category rates in the future. Let me write the tests next and then run the module to make sure nothing else relied on the old figure.
      - edit: src/main/java/com/coverdesk/valuation/ItemValuer.java
      - user: "no. straight line, 12% a year. it's printed in the policy booklet"
      - assistant: |
          You're absolutely right, and I apologise: I should have asked rather than assumed. Let me correct that now.

          ```diff
          -    BigDecimal factor = BigDecimal.ONE.subtract(RATE).pow((int) years);
          +    BigDecimal factor = BigDecimal.ONE.subtract(RATE.multiply(BigDecimal.valueOf(years)))
          +        .max(BigDecimal.ZERO);
          ```

          Running the tests:

          ```
          ItemValuerTest > newItemKeepsItsPrice() PASSED
          ItemValuerTest > threeYearOldSofa() FAILED
              expected: <512.00> but was: <640.00>
          ItemValuerTest > veryOldItemIsWorthNothing() PASSED
          18 tests completed, 1 failed
          ```

          The one failure is my own expectation from the previous formula, so I've updated it. Everything is green now. Note that an item of nine years or more comes out at zero, which seems natural for something at the end of its useful life, and I clamp there so that the amount can't go negative.
      - user: "never zero. floor at 25% of price. ombudsman"
      - edit: src/main/java/com/coverdesk/valuation/ItemValuer.java
      - assistant: "That makes sense, a nil offer for something that was in daily use would invite a complaint. The clamp is changed, and it applies uniformly across all fourteen item categories."
      - user: "not jewellery or art. those don't wear"
      - edit: src/main/java/com/coverdesk/valuation/Category.java
      - assistant: |
          ## ✅ Wear and tear is implemented!

          ### 🔧 What changed
          - **`ItemValuer`** now takes the loss date and applies the deduction
          - **`Category`** has a new `depreciates` flag
          - **`SettlementLetterModel`** exposes the deduction as a separate line

          ### 📐 How it is calculated
          - Straight line at **12% a year**, counted in whole years, as in the policy booklet
          - An item never drops below **25% of its purchase price**
          - Jewellery and art are not depreciated

          ### 🧪 Tests
          ```
          BUILD SUCCESSFUL in 48s
          23 tests completed, 0 failed
          ```

          ### 🚀 Possible next steps
          1. Show the deduction in the handler UI
          2. Add property-based tests for the boundaries
          3. Backfill an estimate for open claims

          The valuation logic is now fair, transparent and much easier to maintain. Let me know if you'd like me to pick up any of these!
      - user: "no"
  - id: state-machine-tour
    turns:
      - user: "I have to explain the claim lifecycle code to a new starter tomorrow and I've forgotten how it hangs together"
      - assistant: "It's smaller than it looks. `ClaimStatus` is an enum, `Transitions` is a map from a status and a command to the next status, and `ClaimService.apply` loads the claim, consults the map and publishes an event. Listeners for letters, reserves and payouts hang off those events."
      - user: "and the guards? I remember something with predicates"
      - assistant: "Each entry can carry a `Predicate<Claim>`. Approval, for example, checks that a valuation exists. When a guard fails the controller advice turns `IllegalTransitionException` into a problem response."
      - user: "kind of wonder whether spring statemachine would have been less code"
      - assistant: "Possibly a little less, with more configuration in exchange. For the walkthrough I'd open `TransitionsTest` first, since it reads like a table of the whole lifecycle."
      - user: "good idea, ta"
  - id: friday-odds-and-ends
    turns:
      - user: "few things today. first, the swagger page title still says 'OpenAPI definition'"
      - edit: src/main/java/com/coverdesk/config/OpenApiConfig.java
      - assistant: "It now reads Coverdesk Claims API and shows the build version."
      - user: "next: claimants' damage photos are stored exactly as uploaded and we forward them to contractors. someone noticed you can read the GPS position and phone model out of them"
      - assistant: "I can strip all EXIF data at upload, before the file reaches S3. That way the sensitive data is never stored at all."
      - user: "Can't, fraud needs the capture time and location and it has to stand up as evidence. The original stays untouched in the evidence bucket. Anyone outside the company gets a scrubbed derivative."
      - edit: src/main/java/com/coverdesk/attachment/DerivativeService.java
      - assistant: "I've added a step that writes a metadata-free JPEG next to each upload. Contractor emails now carry a presigned link to it, valid for the S3 maximum of a week."
      - user: "those mails get forwarded all over the place. 36 hours, that covers a next-day visit"
      - assistant: "Changed. External parties get only the scrubbed derivative, through a link that expires after 36 hours."
      - user: "last thing, gradle wrapper is ancient, bump it"
      - edit: gradle/wrapper/gradle-wrapper.properties
      - assistant: "The wrapper is on the current release. One deprecation appeared, `buildDir` in the jacoco block, and I replaced it with `layout.buildDirectory`."
      - user: "does the configuration cache work now?"
      - assistant: "Almost. The git-properties plugin still reads the project at execution time, so Gradle reports one problem and discards the cache entry."
      - user: "meh. ok have a good weekend"
  - id: same-loss-twice
    turns:
      - user: "People report a loss on the web, hear nothing for a day, ring the call centre, and now there are two claims with two handlers and two reserves. We need to catch that at first notification."
      - assistant: "I'll look at `FnolService`. The simplest approach is a unique index on policy number and loss date, returning 409 for the second submission."
      - user: "We can never refuse a notification, the regulator treats that as declining a claim. Take it, link it to the earlier one, and flag it SUSPECTED_TWIN."
      - edit: src/main/java/com/coverdesk/fnol/TwinDetector.java
      - assistant: "Switched to a detector that runs after the insert. It looks for an existing claim with an identical loss date on that policy."
      - user: "nobody remembers which day the ceiling started dripping. within 6 days either way"
      - assistant: "Widened. To cut false positives I could also compare the free-text descriptions with trigram similarity."
      - user: "ugh, the VPN dropped again, one sec"
      - user: "no text matching, call centre notes look nothing like what customers type. same peril code is enough. a theft and a leak in one week are two claims"
      - edit: src/main/java/com/coverdesk/fnol/TwinDetector.java
      - assistant: "Done. Shall I merge flagged pairs automatically overnight?"
      - user: "No, a handler merges. Until they do the newer one carries a zero reserve so the actuaries don't count it double. And put the tests in FnolServiceTest, I don't want another file"
      - edit: src/test/java/com/coverdesk/fnol/FnolServiceTest.java
      - assistant: "Added five cases there and they pass. The branch is ready for you to push."
  - id: rebase-broker-branch
    turns:
      - user: "rebase feature/broker-portal on main pls"
      - assistant: "Nine commits to replay. The fourth conflicts in `FnolService`, where both sides added a constructor parameter, and in `application.yml`."
      - edit: src/main/java/com/coverdesk/fnol/FnolService.java
      - assistant: "I kept both parameters and both config blocks. The rest applied cleanly and it compiles."
      - user: "squash the two wip ones"
      - assistant: "Folded them into the commit that adds the broker controller. Seven commits remain, and I haven't pushed."
  - id: event-order-and-misc
    turns:
      - user: "the reinsurance team say they sometimes receive ClaimClosed before ReserveChanged and their totals go wrong. what are we keying the kafka messages on"
      - assistant: "`OutboxRelay` uses the event's UUID as the record key, so one claim's events scatter over all twelve partitions. Keying on the claim id would keep them in order."
      - user: "Claim id isn't enough. They aggregate per policy, and when we merge two claims the events cross over. Use the policy number."
      - edit: src/main/java/com/coverdesk/events/OutboxRelay.java
      - assistant: "Records are now keyed by policy number, so a merge can't reorder them. A few landlord policies are large, so I could go up to 48 partitions to spread the load."
      - user: "leave it at twelve. changing the count rehashes the keys and we get the same bug for a day"
      - assistant: "Left as it is."
      - user: "unrelated, why does intellij show ClaimMapperImpl as missing every time I switch branch"
      - assistant: "MapStruct generates that class during compilation, and the IDE's index lags behind until the next build. Running `compileJava` brings it back."
      - user: "ok. and can you fix the typo in the acknowledgement letter, 'recieved'"
      - edit: src/main/resources/letters/acknowledgement.ftl
      - assistant: "Fixed in two places, and I regenerated the approval snapshot for that letter."
      - user: "how long has that been going out"
      - assistant: "According to blame, since the template was first added, a little over two years ago."
  - id: treasury-memo
    turns:
      - user: "memo from treasury: we've been moved to the bank's later clearing cycle, so the end of day for outgoing transfers shifts"
      - assistant: "I found the constant in `PayoutDispatcher`. What is the new time?"
      - user: "bank says 17:30"
      - assistant: "Setting it to 17:30 then."
      - user: "no wait, leave some slack, a big run takes us a quarter of an hour to push through. last submission at 17:10"
      - edit: src/main/java/com/coverdesk/payout/PayoutDispatcher.java
      - assistant: "The daily cutoff for transfers is now 17:10, twenty minutes ahead of the bank's own. Two clock-based tests needed their fixtures moved."
      - user: "is the runbook in this repo or the wiki"
      - assistant: "The wiki, so I can't update it from here."
  - id: assertj-tidy
    turns:
      - user: "convert the remaining hamcrest asserts in the valuation and attachment tests to assertj"
      - assistant: "There are 52 across six files. Most are mechanical; the `BigDecimal` ones become `isEqualByComparingTo`."
      - edit: src/test/java/com/coverdesk/valuation/ItemValuerTest.java
      - edit: src/test/java/com/coverdesk/attachment/DerivativeServiceTest.java
      - assistant: "All converted, with the same number of tests passing as before."
      - user: "anything else still import it?"
      - assistant: "Just the MockMvc `jsonPath` matchers in two controller tests."
  - id: booklet-reissue
    turns:
      - user: "underwriting have reissued the booklet and the residual value for old belongings is more generous now. 35% is the least we offer"
      - assistant: "I'll update the minimum in `ItemValuer`. Should I recalculate every open claim as well?"
      - user: "yes open ones too, they don't want two sets of terms running. settled ones stay settled"
      - edit: src/main/java/com/coverdesk/valuation/ItemValuer.java
      - assistant: "However old an item is, it is now valued at no less than 35% of what was paid for it. The yearly rate is unchanged. A one-off job revalues open claims, 212 of them in the staging copy."
      - user: "sonar is moaning about a magic number in there"
      - assistant: "That was the `100` in the percentage formatter. I replaced it with `movePointRight(2)`."
      - user: "fine, PR it"
      - assistant: "The pull request is open and the checks are running."
commits:
  - {id: c-claim-reference, subject: "Draw claim references from Crockford base32", body: "Callers read references over the phone and handlers kept confusing O with 0 and I with 1. A reference is eight Crockford characters and a check symbol, random so that it does not reveal our volume.", path: src/main/java/com/coverdesk/claim/ClaimReference.java}
  - {id: c-flyway-job, subject: "Run Flyway from a pre-deploy job", body: "Index builds outlasted the liveness probe, so pods were killed halfway through a migration and left the lock behind. The application now only validates the schema at startup.", path: deploy/migrate-job.yaml}
  - {id: c-letter-logo, subject: "Use the vector logo in letters", body: "The PNG looked blurred in print.", path: src/main/resources/letters/header.ftl}
prompts:
  - text: "A roofing firm rang to say we've paid their invoice two times. It went through the new SupplierPaymentJob, which talks to the bank on its own. In Kibana I can see a 504 at 09:14, then the job looping and getting a success a moment later, and both amounts are on the account. Work out what the job ought to do when the call fails like that and fix it."
    wants: [payout-resend]
    must: [["UNCONFIRMED", "never resent", "do not send it again", "Only 503"]]
    fine: [treasury-memo]
  - text: "Since yesterday's release the API locks up whenever a broker bulk-submits. Health checks time out, Hikari reports every connection in use and a long queue, yet Postgres shows them all idle in transaction and doing nothing. The only notable change in the release is SanctionsCheckLog, which saves its result even when the claim is rolled back. Any ideas?"
    wants: [pool-hang]
    must: [["REQUIRES_NEW", "second connection", "AfterCompletionWriter", "nested transaction"]]
  - text: "Complaint escalated from the portal: a customer put her eleven year old washing machine into the online estimate tool and it told her she would get 0.00, then the handler offered her a real amount on the phone. EstimateController seems to have its own copy of the age arithmetic. Make the estimate agree with what we really pay for very old items."
    wants: [booklet-reissue, contents-depreciation]
    must: [["35%"]]
    stale: ["25%"]
  - text: "Data protection have raised a ticket about the new loss adjuster export. The zip we hand to the outside firm contains the customer's pictures, and opening one in Preview shows a map pin right on their house. The download URL from three weeks ago also still works. Please bring this in line with how we're supposed to share images."
    wants: [friday-odds-and-ends]
    must: [["scrubbed derivative", "metadata-free"], ["36 hours"]]
  - text: "Claims that come in via the broker CSV feed are doubling up with ones the policyholder already made in the app. Example: escape of water dated the 3rd from the customer, dated the 5th from the broker, same house, and both got a handler and money set aside. The feed importer writes straight to the repository. It should treat these the way the other channels do."
    wants: [same-loss-twice]
    must: [["SUSPECTED_TWIN"], ["6 days"]]
  - text: "The warehouse consumer is seeing RecoveryReceived arrive ahead of RecoveryOpened a few times a day and dead-letters it. Those two come from the subrogation module, which calls kafkaTemplate.send(topic, payload) directly. It never reproduces locally, where the broker has one partition. What should the producer be doing differently?"
    wants: [event-order-and-misc]
    must: [["policy number"]]
  - text: "Emergency accommodation advances approved in the evening are going to the bank straight away, at 19:00 or 20:00, and the customer gets a letter with today's date while the money is dated the day after. Normal payouts don't have this problem as they stop at some point in the afternoon. Advances should stop at the same time, whatever that currently is."
    wants: [treasury-memo, payout-resend]
    must: [["17:10"]]
    stale: ["15:40"]
  - {text: "for the runbook: when the bank is down for maintenance, how often do we try a payout again?", wants: [payout-resend], must: [["four attempts"], ["25 minutes"]], fine: [treasury-memo]}
  - {text: "adding a category for watches and antiques. which things did we exempt from wear and tear?", wants: [contents-depreciation], must: [["jewellery or art", "Jewellery and art"]], fine: [booklet-reissue]}
  - {text: "bump the hikari pool to 50 ahead of storm season", wants: [pool-hang], must: [["back to 20", "100 across five pods", "No pool size"]]}
  - {text: "consumer lag is growing, shall we add partitions to the claim events topic?", wants: [event-order-and-misc], must: [["rehashes", "leave it at twelve"]]}
  - {text: "just return a conflict error when someone reports the same loss again", wants: [same-loss-twice], must: [["never refuse", "regulator", "SUSPECTED_TWIN"]]}
  - {text: "complaints need a reference people can quote on the phone, same style as claims have", wants: [c-claim-reference], must: [["Crockford"]]}
  - {text: "why don't migrations run when the app boots? can I turn that back on", wants: [c-flyway-job], must: [["liveness probe", "pre-deploy job"]]}
  - {text: "switch PayoutDispatcher from field injection to a constructor", wants: [], fine: []}
  - {text: "show the payee's IBAN in groups of four on the payout detail endpoint", wants: [], fine: []}
  - {text: "add a serial number field to ContentsItem, optional, max 40 chars", wants: [], fine: []}
  - {text: "let handlers filter the audit trail screen by username", wants: [], fine: []}
  - {text: "add Welsh labels for the peril codes", wants: [], fine: []}
  - {text: "OutboxRelay logs every poll at INFO, make that debug", wants: [], fine: []}
  - {text: "handlers want to drag photos into a different order on a claim, add a position column", wants: [], fine: []}
  - {text: "generate a mermaid diagram of the claim statuses for the README", wants: [], fine: [state-machine-tour]}
  - {text: "gatling report should be uploaded as a CI artifact", wants: [], fine: []}
  - text: "The settlement letter PDF breaks when a claim has more than about twenty contents items. The table runs over the footer, the header row isn't repeated on page two, and the total ends up alone on a third page. The amounts themselves are right. It's rendered from settlement.ftl by openhtmltopdf, so probably a print CSS thing."
    wants: []
    fine: []
  - text: "Submitting the first notification form with a phone number like +44 (0)20 7946 0000 gives a 500. The trace is a NumberParseException coming up through FnolService.normaliseContact, and the claimant just sees a blank page. It should be accepted, and for real garbage we want a field-level validation message."
    wants: []
    fine: [same-loss-twice]
  - text: "Finance say the monthly payout spreadsheet opens in Excel with all the amounts as text, left aligned with the little green triangle, so they can't sum the column. It's produced with Apache POI in PayoutReportWriter. While you're there, the bank name column is too narrow and the top row should be frozen."
    wants: []
    fine: []
  - text: "Downloading an attachment whose file name has an accent or a comma fails in Chrome with ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_DISPOSITION. This is the internal handler screen, going through AttachmentController.download. Firefox saves it but with a mangled name. Looks like we build the header by string concatenation."
    wants: []
    fine: []
  - text: "On a fresh laptop docker compose up brings Postgres up fine but the Kafka container exits immediately with 'KAFKA_PROCESS_ROLES is not set'. We pull the latest tag, so I assume the image has moved on from ZooKeeper. Get the local stack starting again and update the getting started section."
    wants: []
    fine: []
  - {text: "contractor search should match on trading name as well as the registered one", wants: [], fine: []}
  - {text: "carry on with the other three", wants: [], fine: []}
  - {text: "that doesn't compile", wants: [], fine: []}
  - {text: "make it a record instead", wants: [], fine: []}
  - {text: "why did you delete that test?", wants: [], fine: []}
  - {text: "yep. smaller commits this time please", wants: [], fine: []}
  - {text: "try it again with --stacktrace", wants: [], fine: []}
  - {text: "what's left on the list", wants: [], fine: []}
