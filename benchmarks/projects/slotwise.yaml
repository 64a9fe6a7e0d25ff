# Model-written and model-labelled. An invented TypeScript SaaS: appointment booking for clinics.
conversations:
  - id: slot-hold
    turns:
      - user: "two patients got the same 9:30 on friday. both were on the payment step at once. we need to reserve the slot while someone is checking out"
      - assistant: "Let me look at how a booking is created. `createBooking` checks availability when the checkout page loads and inserts the row only after Stripe confirms, so anyone can take the slot in between."
      - edit: src/booking/holds.ts
      - assistant: "I added a hold in Redis with `SET NX` and a 15 minute expiry, keyed on practitioner and start time."
      - user: "no, not redis. our instance evicts under memory pressure so a hold can just vanish. put it in postgres. and 15 is too long, on monday mornings abandoned carts would block half the diary. 7 minutes"
      - edit: prisma/migrations/0041_slot_holds/migration.sql
      - edit: src/booking/holds.ts
      - assistant: |
          Moved to Postgres. Holds are rows in `slot_holds`, and an exclusion constraint rejects overlaps:

          ```sql
          EXCLUDE USING gist (practitioner_id WITH =, during WITH &&)
          ```

          ## Summary
          - A hold lasts **7 minutes** from the moment the patient opens checkout.
          - Expired rows are deleted in the same transaction that takes a new hold, so there is no sweeper.
          - A conflict surfaces as `SlotTakenError`, which the widget turns into "That time was just taken".
          - The Redis helper from my first attempt is gone.

          I also added a test that starts twenty concurrent checkouts for one slot and asserts that exactly one succeeds. It passed fifty runs in a row.
  - id: rename-client
    turns:
      - user: "rename ClientCard to PatientCard everywhere, stories too"
      - assistant: "There are 11 references across the calendar sidebar, the booking drawer and Storybook."
      - edit: src/components/PatientCard.tsx
      - edit: src/calendar/Sidebar.tsx
      - assistant: "Renamed the component, its props type and the story. `tsc --noEmit` is clean."
  - id: reminder-timing
    turns:
      - user: "add sms reminders for appointments. twilio creds are already in env"
      - assistant: "I'll schedule a BullMQ job when a booking is confirmed. How long before the appointment should it go out, and do you want more than one?"
      - user: "One, 24 hours before. Two doubles the twilio bill."
      - edit: src/notifications/reminders.ts
      - assistant: "The job is enqueued on confirmation and removed on cancellation. Bookings made inside that window get only the confirmation."
      - user: "ok. also the footer still has last year in it"
      - edit: src/components/Footer.tsx
      - assistant: "The footer now takes the year from the current date."
  - id: stripe-signature
    turns:
      - user: "some stripe webhooks fail with 'No signatures found matching the expected signature for payload'. most go through fine"
      - assistant: "Intermittent signature failures often mean one instance has an old `STRIPE_WEBHOOK_SECRET`. I suggest redeploying so that all instances pick up the current value."
      - user: "did that, same thing. and it's the same events failing on every retry"
      - assistant: "Then it depends on the payload. Comparing the failing events with the good ones."
      - assistant: "Every failing event has an ampersand in the clinic's name. The global `sanitizeBody` middleware HTML-escapes the request body before the handler sees it, so the signed bytes change. The secret was never the problem."
      - edit: src/server/app.ts
      - assistant: "Webhook routes are now mounted above `sanitizeBody` with `express.raw`. Any signed callback has to go on `rawRouter` for the same reason. I replayed the 31 failed events and all verified."
      - user: "ugh. thanks"
  - id: explain-availability
    turns:
      - user: "walk me through src/booking/availability.ts"
      - assistant: |
          The file exports one function, `getOpenSlots`, which works in three steps:

          1. `expandSchedule` turns the practitioner's weekly hours into intervals for the requested dates.
          2. `subtractBusy` removes bookings, holds and time off.
          3. `sliceIntervals` cuts what is left into slots of the service's duration.

          The booking widget and the staff calendar both call it. The helpers at the bottom are plain interval arithmetic.
      - user: "k"
  - id: tenant-scope
    turns:
      - user: "i want to make it impossible to forget the clinicId filter in a query. options?"
      - assistant: |
          There are two realistic ways to do this.

          **Row-level security.** Postgres enforces the filter from a session variable. It covers raw SQL too, but every query has to run in a transaction that sets the variable first.

          **A Prisma client extension.** A wrapper adds the filter to every model call:

          ```ts
          const db = forClinic(ctx.clinicId)
          await db.booking.findMany({ where: { status: "confirmed" } })
          ```

          It is simpler and fully typed, but it cannot see inside `$queryRaw`. I counted nine raw queries, most of them in the reports module, and those would need to be reviewed individually.

          I would lean towards row-level security, since it is the stronger guarantee and the database enforces it whatever the application does. The migration would touch 23 tables, and I can do it in stages, starting with patients and bookings, behind a flag so that it can be turned off quickly. Either way I would add an integration test that seeds two clinics and calls every list endpoint as each of them. Which do you prefer?
      - user: "we tried RLS last spring, wrapping every read in a transaction starved pgbouncer. go with the extension. and if someone asks for another clinic's record it's a 404, never a 403, I don't want to confirm the id exists"
      - edit: src/db/scoped.ts
      - assistant: "Added `forClinic` and moved the routers over to it. Records from another clinic come back as 404."
  - id: lint-calendar
    turns:
      - user: "eslint is red on the calendar branch, fix"
      - assistant: "Six errors: four unused imports and two missing hook dependencies in the week view."
      - edit: src/calendar/WeekView.tsx
      - edit: src/calendar/useDragBooking.ts
      - assistant: "All fixed, `pnpm lint` passes."
  - id: cancellation-fee
    turns:
      - user: "the invoice PDF logo is blurry on retina"
      - edit: src/billing/InvoicePdf.tsx
      - assistant: "It was using the thumbnail. It now embeds the original upload."
      - user: "good. next, late cancellations. clinics want to keep something when a patient bails last minute"
      - assistant: "At the moment `cancelBooking` always refunds the whole deposit. What counts as late, and how much is kept?"
      - user: "under 12 hours, keep 40% of the deposit. not of the full price, we have no mandate to charge the card again"
      - edit: src/billing/refunds.ts
      - assistant: "Done, it issues a partial refund. If staff cancel, the patient still gets everything back."
      - user: "while you're there why is the storybook build so slow"
      - assistant: "Its cache folder was corrupt, so it rebuilt everything each time. I cleared it and the second build took 14 seconds."
  - id: recurring-dst
    turns:
      - user: "weekly physio sessions all moved by an hour after the weekend"
      - assistant: "The clocks changed on Sunday. This is probably the calendar formatting in the browser's zone, so I'll pass the clinic's zone explicitly."
      - edit: src/calendar/format.ts
      - user: "no the rows in the db are wrong too, look at starts_at"
      - assistant: "You're right. `expandSeries` adds 604800 seconds to the previous UTC instant, which is not a week when the offset changes."
      - edit: src/booking/series.ts
      - assistant: "A series now stores wall-clock time plus the clinic's IANA zone, and each occurrence is computed with `Temporal.ZonedDateTime`. A script corrected the 412 future occurrences."
      - user: "good. anything that repeats does it that way from now on, no adding milliseconds"
  - id: run-e2e
    turns:
      - user: "run the playwright suite for booking and checkout"
      - assistant: "38 passed, 1 failed. The checkout test looks for a button labelled Pay, which now reads Pay deposit."
      - edit: e2e/checkout.spec.ts
      - assistant: "Updated the selector. All 39 pass."
  - id: patient-import
    turns:
      - user: "building the csv import for patients from other systems. need to skip people who already exist"
      - edit: src/patients/import.ts
      - assistant: "The importer streams the file and treats a row as a duplicate when its email matches an existing patient."
      - user: "that'd merge whole families, parents use one email for all their kids. match on surname + date of birth + phone"
      - assistant: "Understood. When only two of the three agree, should I merge or create a new record?"
      - user: "Neither. Review queue. Can't unmerge medical notes."
      - edit: src/patients/match.ts
      - assistant: "Partial matches now go to the review queue, and email plays no part in matching."
  - id: nudge-earlier
    turns:
      - user: "clinics say the text we send patients lands too late to refill the gap if they drop out. move it to two days ahead. and nothing after 20:00 local, someone got woken up"
      - assistant: "If the send time falls in the evening or at night, should it go earlier or wait?"
      - user: "wait till 08:30"
      - edit: src/notifications/reminders.ts
      - assistant: "The text now goes out 48 hours ahead. Anything due after 20:00 in the clinic's zone is deferred to 08:30. I rescheduled the jobs already in the queue."
  - id: dashboard-question
    turns:
      - user: "should the revenue chart on the reports dashboard be by practitioner or by service do you think"
      - assistant: "The invoice data supports either. Who mostly looks at that page, clinic owners or reception staff?"
      - user: "not sure, will ask. leave it for now"
  - id: checkout-timer
    turns:
      - user: "support has a pile of tickets from people who lose their time while approving the payment in their banking app"
      - assistant: "In last month's logs, 6% of 3-D Secure payments completed after the reservation had lapsed. The slowest took just over ten minutes."
      - user: "ok make the countdown 11 minutes then. no extending on activity, bots would sit on it forever"
      - edit: src/booking/holds.ts
      - assistant: "`HOLD_TTL` is 11 minutes and is never renewed. The countdown in the widget reads the same constant."
commits:
  - {id: c-widget-size, subject: "Drop MUI from the embeddable widget", body: "The widget loads on clinics' own sites, where MUI's global styles leaked into the host page. It uses plain CSS in a shadow root now, and CI fails above 60 kB gzipped.", path: widget/src/main.tsx}
  - {id: c-invoice-numbers, subject: "Number invoices from a counter row per clinic", body: "Postgres sequences skip values on rollback, and tax auditors require gapless numbering. Lock the row in invoice_counters inside the transaction that issues the invoice.", path: src/billing/numbering.ts}
  - {id: c-avatar-lazy, subject: "Load practitioner photos lazily", body: "The team page fetched every photo up front, which delayed first paint at large clinics.", path: src/team/TeamList.tsx}
prompts:
  - {text: "writing the help page for checkout. how long do we hold a slot for the patient?", wants: [checkout-timer, slot-hold], must: [["11 minutes"]], stale: ["7 minutes"]}
  - {text: "can we reset the hold countdown whenever they type in the card form", wants: [checkout-timer], must: [["no extending", "never renewed", "bots"]], fine: [slot-hold]}
  - {text: "add email reminders, same schedule as the sms ones", wants: [nudge-earlier, reminder-timing], must: [["48 hours", "two days"]], stale: ["24 hours"]}
  - {text: "waitlist offers are going to be texted automatically when a gap opens, which could be 3am. handle that like we do elsewhere", wants: [nudge-earlier], must: [["20:00"], ["08:30"]], fine: [reminder-timing]}
  - text: |
      new delivery status callback fails for some messages
      Error: Twilio request signature validation failed
          at verifyTwilio (src/notifications/statusWebhook.ts:22:11)
          at Layer.handle (node_modules/express/lib/router/layer.js:95:5)
          at next (node_modules/express/lib/router/route.js:149:13)
    wants: [stripe-signature]
    must: [["sanitizeBody", "rawRouter"]]
  - {text: "thinking about turning on postgres row level security for tenant isolation, any reason not to?", wants: [tenant-scope], must: [["pgbouncer"]]}
  - {text: "what status shoud GET /attachments/:id return if it belongs to a diffrent clinic", wants: [tenant-scope], must: [["404"]]}
  - {text: "Show a warning in the patient portal before they confirm a late cancellation, with the exact amount they'll lose.", wants: [cancellation-fee], must: [["40%"], ["12 hours"]]}
  - {text: "someone called off their visit the same morning and is asking why only part of the money came back. is that right?", wants: [cancellation-fee], must: [["40%"]]}
  - {text: "Practitioners want recurring time off, e.g. every other Wednesday 1-3pm. Design the table and the code that expands it into occurrences.", wants: [recurring-dst], must: [["wall-clock", "Temporal.ZonedDateTime"]], fine: [explain-availability]}
  - {text: "online signups are creating duplicate patients. just put a unique index on email?", wants: [patient-import], must: [["families", "date of birth"]]}
  - {text: "use the MUI date picker in the widget, the current one is ugly", wants: [c-widget-size], must: [["leaked", "60 kB"]]}
  - {text: "credit notes need their own numbers like invoices have, CN-0001 etc", wants: [c-invoice-numbers], must: [["gapless", "invoice_counters"]]}
  - {text: "treatment rooms can get double booked during checkout too. add holds for rooms, redis lock maybe?", wants: [slot-hold], must: [["evicts", "exclusion constraint"]], fine: [checkout-timer]}
  - {text: "add the patient's pronouns under the name in PatientCard", wants: [], fine: []}
  - {text: "slot buttons in the booking page have no focus ring, fix for keyboard users", wants: [], fine: []}
  - {text: "week view scrolls back to the top after I drag a booking", wants: [], fine: []}
  - {text: "invoice PDF: long service names overflow into the price column", wants: [], fine: []}
  - {text: "translate the reminder sms template into Welsh, strings go in locales/cy.json", wants: [], fine: [reminder-timing, nudge-earlier]}
  - {text: "bump the stripe sdk a minor version and see if types still compile", wants: [], fine: []}
  - {text: "the csv upload dropzone should show the file name once you've picked one", wants: [], fine: []}
  - {text: "make playwright record a video when a checkout test fails", wants: [], fine: []}
  - {text: "move the interval helpers out of availability.ts into their own file", wants: [], fine: [explain-availability]}
  - {text: "revenue chart tooltip shows 1234.5 instead of £1,234.50", wants: [], fine: []}
  - {text: "Let clinics pick a colour for each service in settings, and use it as the left border of the appointment in the calendar. Eight presets is enough.", wants: [], fine: []}
  - text: |
      Warning: Each child in a list should have a unique "key" prop.
      Check the render method of `CancellationReasons`.
          at li
          at CancellationReasons (src/booking/CancelDialog.tsx:41:5)
    wants: []
    fine: []
  - {text: "patient list should remember the sort column between visits", wants: [], fine: []}
  - {text: "add a storybook story for the empty state of the practitioner schedule", wants: [], fine: []}
  - {text: "prisma generate prints a deprecation warning about the output path, sort it out", wants: [], fine: []}
  - {text: "ok now run the tests and fix what fails", wants: [], fine: []}
  - {text: "looks good, commit and push", wants: [], fine: []}
  - {text: "no, put that back the way it was", wants: [], fine: []}
  - {text: "hold on, show me the diff first", wants: [], fine: []}
  - {text: "go with the second option", wants: [], fine: []}
  - {text: "still getting the same error after a refresh", wants: [], fine: []}
  - {text: "write a PR description for this, keep it short", wants: [], fine: []}
