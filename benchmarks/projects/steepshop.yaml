# Model-written and model-labelled. An invented Rails shop: loose-leaf tea and subscription boxes. Long, untidy conversations.
conversations:
  - id: promo-stacking
    turns:
      - user: "so somebody on a deals forum worked out you can use WELCOME15 + SPRING20 + the subscriber discount together and we shipped about sixty orders below cost over the weekend. need actual rules in Promotions::Apply"
      - assistant: "Ouch. The service loops over every adjustment and applies each to the running total. I'll add a validation that rejects a second code with an error message."
      - user: "no errors at checkout, people just leave. accept whatever they type, and only the single best discount applies. subscriber rate counts as one of the candidates"
      - edit: app/services/promotions/apply.rb
      - assistant: "It now evaluates each candidate and keeps the largest saving, with a note in the basket saying which one won. It is computed on the whole basket."
      - user: "not whole basket. teaware is excluded, the potters set their prices and we're on consignment. ps the system specs are flaking on the cookie banner again, just rerun"
      - edit: app/services/promotions/apply.rb
      - assistant: "Teaware lines are skipped. I noticed that gift cards are implemented as promotions as well, so they now compete with the codes too."
      - user: "oh god no. a gift card is money, they paid for it. it's tender, comes off last, combines with anything"
      - assistant: "Moved them to the payment step. For free delivery I'm checking the basket value before any reduction, which is the friendlier reading."
      - user: "after. £38 after discount, else a code tips us into paying postage on a thirty quid order. and can the method be `best_for` rather than `resolve_optimal_promotion`"
      - edit: app/models/shipping_rate.rb
      - assistant: |
          Renamed. The rules as they stand:

          - Codes never stack: the single best discount wins, including the subscriber rate, and nobody sees an error.
          - Teaware is excluded because it is sold on consignment.
          - Gift cards are tender and come off last.
          - Delivery is free from £38 after discount.

          112 examples, 0 failures.
      - user: "deploying now before the forum wakes up"
  - id: wrong-basket
    turns:
      - user: "URGENT customer sent a screenshot of the sencha page with someone else's first name in the header and 3 items in a basket that isn't hers"
      - assistant: "That is serious. My first suspicion is the fragment cache: `_header.html.erb` is wrapped in `cache 'header'`. I'm adding the current user to the key."
      - edit: app/views/layouts/_header.html.erb
      - user: "deployed, cleared cache, got another report 20 min later. also the greeting is outside that block, look"
      - assistant: "You're right, it is. The other way state crosses requests is through threads. `Storefront.current_customer` is kept in `Thread.current`, and Puma reuses threads, so I'll move it to `CurrentAttributes`, which resets on each request."
      - edit: app/models/current.rb
      - user: "nope. I can reproduce it in incognito and the request doesn't even show up in the rails log"
      - assistant: |
          That is the clue I needed, and I'm sorry for the two detours. Looking at the response itself:

          ```
          cache-control: max-age=300, public
          x-cache: HIT
          age: 212
          ```

          `ProductsController#show` calls `expires_in 5.minutes, public: true`, so the CDN stores the page as rendered for whoever came first and serves it to everyone.
      - user: "that went in for the newsletter spike. we do need it, the dynos fell over without"
      - assistant: "We could add `Vary: Cookie`, though every visitor has a distinct analytics cookie, so the hit rate would be close to nothing. Or the page can be made anonymous and the personal bits loaded separately."
      - user: "anonymous. anything public renders with no session at all, name and basket come in by turbo frame"
      - edit: app/controllers/concerns/edge_cacheable.rb
      - edit: app/views/layouts/_header.html.erb
      - assistant: "Publicly cached actions must now include `EdgeCacheable`, which raises if the view touches the session. The greeting and basket count load from `/me/header` in a Turbo frame marked `no-store`. I purged the CDN and checked from two browsers."
      - user: "ok. now I get to write the apology email"
  - id: rubocop-todo
    turns:
      - user: "chip away at .rubocop_todo.yml for a bit, safe stuff only"
      - assistant: "I'll take the autocorrectable cops first: string literals, hash shorthand and trailing commas."
      - edit: app/services/promotions/apply.rb
      - edit: app/models/subscription.rb
      - assistant: "That cleared 184 offences in 61 files and removed five entries from the todo file. The specs pass."
      - user: "what's the biggest one left"
      - assistant: "`Metrics/MethodLength`, with 22 offences, mostly in the admin controllers. Those need real refactoring."
      - user: "another day"
  - id: failed-renewals
    turns:
      - user: "box renewals: card declines, we cancel instantly. losing people. fix"
      - assistant: |
          I'll take a thorough look at the renewal flow first.

          `RenewSubscriptionJob` rescues the card error and calls `subscription.cancel!` right there, so one decline ends the relationship. What you need is usually called dunning. A typical setup retries daily for two weeks and emails the customer on every attempt, so let me build that:

          ```ruby
          class RenewSubscriptionJob < ApplicationJob
            retry_on Payments::Declined, wait: 1.day, attempts: 14 do |job, _error|
              job.arguments.first.cancel!
            end

            def perform(subscription)
              Payments.charge!(subscription)
            rescue Payments::Declined
              SubscriptionMailer.payment_failed(subscription).deliver_later
              raise
            end
          end
          ```

          This leans on Active Job's built-in machinery, so there's very little new code to maintain, and it gives customers plenty of opportunity to update their details. Next I'll add the mailer view and a preview.
      - edit: app/jobs/renew_subscription_job.rb
      - user: "too many, each decline costs us. days 2, 5 and 9. packing is on the 10th day"
      - assistant: |
          Understood, and apologies, I hadn't considered the fee per attempt or the packing schedule. Let me restructure this around an explicit list of offsets.

          ```diff
          -  retry_on Payments::Declined, wait: 1.day, attempts: 14 do |job, _error|
          -    job.arguments.first.cancel!
          -  end
          +  def handle_decline(renewal)
          +    offset = RETRY_OFFSETS[renewal.attempts - 1]
          +    return renewal.subscription.cancel! unless offset
          +    self.class.set(wait_until: renewal.due_at + offset.days).perform_later(renewal)
          +  end
          ```

          ```
          RenewSubscriptionJob
            charges a healthy card
            schedules the next attempt after a decline
            stops once a charge succeeds
            cancels after the last attempt

          Finished in 1.84 seconds
          4 examples, 0 failures
          ```

          Everything passes! After the final attempt the subscription is cancelled just as it was before, and an email goes out with each decline.
      - user: "pause, don't cancel. they'd lose their old price"
      - edit: app/models/subscription.rb
      - assistant: "Of course. It moves to `paused` and wakes up when a new card is saved."
      - user: "2 emails only. first and last"
      - edit: app/mailers/subscription_mailer.rb
      - assistant: |
          ## ✨ All done!

          ### 💳 Renewal recovery
          - A declined renewal is retried on **days 2, 5 and 9**, finishing before packing
          - After that the subscription is **paused**, never cancelled, so the customer keeps their old price
          - We email on the **first and last** failure only

          ### 📦 Also included
          - A migration adding `attempts` to `renewals`
          - Mailer previews for both messages
          - A banner on the account page with a link to update the card
          - A `paused` scope for the admin

          ### 🧪 Test results
          ```
          38 examples, 0 failures
          Line coverage: 94.1%
          ```

          ### ⚠️ Before you deploy
          Remember to run `bin/rails db:migrate`, and restart Sidekiq so that it picks up the new job signature.

          These changes should significantly reduce involuntary churn while keeping the experience friendly. Is there anything else you'd like me to adjust?
      - user: "ship"
  - id: stock-and-sundries
    turns:
      - user: "we keep overselling. stock is counted per variant (50g, 100g, 250g pouch) but in real life they're all scooped out of one sack when the order comes in"
      - assistant: "Then the variants shouldn't have their own counts. I'll add a decimal `kilograms` column on the product and derive availability from it."
      - user: "integer grams, and on the lot not the product, each harvest is its own sack with its own date"
      - edit: app/models/lot.rb
      - assistant: "Lots now hold integer grams. A pouch size is available when the lots add up to at least its weight."
      - user: "never mix lots in one pouch, the label has one lot number for recalls. and treat the last 150 g of a sack as gone, it's dust"
      - edit: app/services/inventory/allocate.rb
      - assistant: "Each pouch is filled from a single lot, oldest first, and the last 150 g of each is unsellable."
      - user: "good. totally different: favicon is missing on safari"
      - edit: app/views/layouts/application.html.erb
      - assistant: "There was only an SVG icon. I added a PNG fallback and an apple-touch-icon."
      - user: "and the about page, change 'since 2016' to 'since 2015', I found the first invoice"
      - edit: app/views/pages/about.html.erb
      - assistant: "Changed there and in the meta description."
      - user: "is the instagram embed on that page still working for you? blank for me"
      - assistant: "The markup is intact and the script URL is right. A content blocker in your browser is the likeliest explanation."
      - user: "ah yes it's ublock"
  - id: how-search-works
    turns:
      - user: "how does the shop search work, is it elasticsearch? I inherited this bit"
      - assistant: "No, it's `pg_search` on `Product`. The name has the highest weight, then origin, then tasting notes, and a trigram index catches misspellings."
      - user: "so that's why 'oolong' finds the teapot, it's in the description"
      - assistant: "Yes, the description mentions that it suits oolong. It ranks last, below all the actual teas."
      - user: "and the dropdown as you type?"
      - assistant: "A Stimulus controller debounces the input and fetches the same scope into a Turbo frame."
      - user: "neat, less going on than I feared"
  - id: review-rules
    turns:
      - user: "The matcha has 40 new five star reviews overnight, all about crypto, and one real one saying it cured her diabetes, which worries me more. Reviews go live with no checks at all at the moment."
      - assistant: "I can add reCAPTCHA to the form, which would stop most of the automated posts."
      - user: "No captcha. Only people who bought it can review, via the signed link in the follow-up email. That kills the spam outright."
      - edit: app/controllers/reviews_controller.rb
      - assistant: "The public form is gone and the link carries a signed line item id. I'll send that email as soon as the order is dispatched."
      - user: "they haven't tasted it yet! 12 days after dispatch"
      - assistant: "Scheduled accordingly. Many shops also hold one and two star reviews for approval, shall I do that?"
      - user: "absolutely not, bad ones go straight up like the rest. sorry, delivery at the door, back in 5"
      - assistant: "No problem. I'll write the request specs in the meantime."
      - user: "back. the only thing we hold is health claims, cures / detox / weight loss etc, because trading standards treat a review on our page as our own advertising. word list in config/held_phrases.yml so I can edit it"
      - edit: config/held_phrases.yml
      - edit: app/models/review.rb
      - assistant: "Added, with 34 starter phrases. I also removed last night's spam."
      - user: "cheers. stars look a bit orange on my monitor but that's for another time"
  - id: bundle-update
    turns:
      - user: "dependabot has 6 PRs open, can you just do them in one go"
      - assistant: "They cover nokogiri, puma, sidekiq, pagy, rack and faker, all patch or minor releases. Updating them together."
      - edit: Gemfile.lock
      - assistant: "One spec failed because faker produced a name with an apostrophe and the spec compared raw HTML. I changed it to `have_text`, and the suite is green."
      - user: "close the bot ones"
      - assistant: "All six are closed with a link to the combined pull request."
  - id: admin-afternoon
    turns:
      - user: "admin orders table, make the order number a link"
      - edit: app/views/admin/orders/index.html.erb
      - assistant: "It links to the order page now."
      - user: "next one's meatier. a customer has asked to be deleted and the admin button blows up with a foreign key violation on orders"
      - assistant: "Adding `dependent: :destroy` to the orders association would let the deletion go through."
      - user: "and wipe out our sales records? orders have to stay six years for the tax people. blank the person, keep the order"
      - edit: app/services/customers/redact.rb
      - assistant: "I wrote `Customers::Redact`, which nulls the name, email, phone and the entire address on the customer and on each order."
      - user: "leave country and the outward half of the postcode, the VAT return needs them. gift messages must go though, they're full of names"
      - assistant: "Erasure keeps the order rows for six years with only the country and outward postcode, and clears gift messages along with everything else personal."
      - user: "👍 now why is bin/dev so slow to start"
      - assistant: "Most of the time goes on Tailwind scanning a stray `tmp/export` folder with 9,000 HTML files in it. I moved it out of the way and startup fell from 21 seconds to 4."
      - user: "lol that was me. also add oat biscuits to the seeds"
      - edit: db/seeds.rb
      - assistant: "Added under Pantry with a placeholder photo."
  - id: courier-prices
    turns:
      - user: "courier's new rate card came, up 14%. we need to move the point where we swallow the postage"
      - assistant: "From last quarter's orders, the median basket is £41. Moving the line to £50 would cover the increase with room to spare."
      - user: "50 feels like a wall. £44, two big pouches and a sampler gets you there"
      - edit: app/models/shipping_rate.rb
      - assistant: "Orders now ship free from £44, measured in the same way as before. The banner reads the constant, so it has updated too."
      - user: "the faq has it typed out I think"
      - edit: app/views/pages/faq.html.erb
      - assistant: "It did. It uses the helper now."
      - user: "ta, goes out with tomorrow's deploy"
      - assistant: "It's committed on main and ready."
  - id: factory-cleanup
    turns:
      - user: "subscription specs are slow, see if there's anything cheap"
      - assistant: "Profiling shows the factory creates a full product with three images for every subscription, and most examples never look at them."
      - edit: spec/factories/subscriptions.rb
      - assistant: "I moved the images into a trait and used it in the two examples that need it. The file went from 48 seconds to 11."
      - user: "lovely"
  - id: packing-moves
    turns:
      - user: "the fulfilment place is going to make up the monthly boxes a week after billing from now on, so our last go at the card would come too late"
      - assistant: "I could squeeze the same three attempts into consecutive days."
      - user: "no, the middle one hardly ever succeeds anyway. just two, day 3 and day 6"
      - edit: app/jobs/renew_subscription_job.rb
      - assistant: "We now charge again on day 3 and day 6 only. What happens after the final failure hasn't changed."
      - user: "what about the ones mid-way through right now"
      - assistant: "There are 17. Their jobs are already enqueued and all fall before this month's packing date."
      - user: "fine leave them"
      - assistant: "Left alone. The specs are updated and passing."
commits:
  - {id: c-vat-per-line, subject: "Round VAT on each line", body: "The accounting package rounds per line, so rounding on the order total left invoices a penny out and blocked reconciliation. Use half-up on every line and sum the results.", path: app/models/line_item.rb}
  - {id: c-retired-teas, subject: "Keep pages for discontinued teas", body: "Seasonal teas hold most of our inbound links, and a 404 threw that ranking away. The page stays up with a 200, no buy button and three alternatives from the same region.", path: app/controllers/products_controller.rb}
  - {id: c-footer-spacing, subject: "Even out the footer columns on tablets", body: "The newsletter box wrapped under the links.", path: app/views/layouts/_footer.html.erb}
prompts:
  - text: "Two people have written in about the new brewing guides section. One says the top of the page greeted her as somebody else, the other saw a basket count of 5 when he'd added nothing. Reloading a few minutes later made it go away. I can't get it to happen in development at all. GuidesController is only a week old and was tuned for traffic."
    wants: [wrong-basket]
    must: [["EdgeCacheable", "CDN stores", "no session", "turbo frame"]]
  - text: "Orders placed with the Apple Pay express button are coming out far too cheap. Order 88213 has a newsletter code and the subscriber reduction both taken off, and they were taken off a handmade kyusu as well as the tea. ExpressCheckout builds its own totals for the payment sheet. Get it to price things the way the shop is meant to."
    wants: [promo-stacking]
    must: [["single best discount"], ["teaware is excluded", "Teaware lines are skipped", "consignment"]]
    fine: [courier-prices]
  - text: "Google Merchant Center has flagged us for a delivery cost mismatch. Our product feed tells them that anything over thirty pounds is sent for nothing, but their test purchase was charged postage at checkout. The number in lib/feeds/google.rb looks like it was typed in years ago. What is the real free shipping threshold these days? Put that in."
    wants: [courier-prices, promo-stacking]
    must: [["£44"]]
    stale: ["£38"]
  - text: "Office plan customers are billed by a separate job, and when a company card bounces it tries again every hour indefinitely. One of them had 70 declined attempts on their statement and their bank has blocked us. Put office plans on the same timetable for reattempting a payment that the home boxes are on now."
    wants: [packing-moves, failed-renewals]
    must: [["day 3 and day 6"]]
    stale: ["days 2, 5 and 9"]
  - text: "The wholesale portal let a cafe order a 1 kg bag of the first flush darjeeling, and the packing room says they can't fill it: there's 700 in one sack and 400 in another, and the bottom of both is mostly powder. The portal just sums whatever is on hand for the product. It needs to work out availability properly."
    wants: [stock-and-sundries]
    must: [["never mix lots", "single lot"], ["150 g"]]
  - text: "I imported about 900 old reviews from our marketplace listing with a rake task that uses insert_all, and now the pu-erh page has people saying it melted their belly fat and lowered their blood pressure. There are some grumpy one-star ones in there too. Which of these are we supposed to keep off the site, and how does that normally get caught?"
    wants: [review-rules]
    must: [["health claims", "held_phrases.yml"]]
  - text: "The bookkeeper says roughly one credit note in ten won't reconcile because our tax figure differs from theirs by 1p. It only happens on refunds covering several items. Refund#tax_amount takes the refunded total and multiplies by the rate. The original invoices for the same orders all match. Can you track down the difference?"
    wants: [c-vat-per-line]
    must: [["each line", "per line", "every line"]]
  - {text: "add a self-service 'close my account and erase my data' button", wants: [admin-afternoon], must: [["six years", "Customers::Redact", "blank the person"]]}
  - {text: "can someone use a gift card and a promo code on one order?", wants: [promo-stacking], must: [["tender", "combines with anything"]]}
  - {text: "should we auto-cancel subscribers whose payments never went through? there's a few hundred sitting there", wants: [failed-renewals], must: [["old price"]], fine: [packing-moves]}
  - {text: "when does the 'how was your tea' email go out?", wants: [review-rules], must: [["12 days"]]}
  - {text: "what address info survives after we anonymise a customer", wants: [admin-afternoon], must: [["outward"]]}
  - {text: "last year's shincha isn't coming back, take its page down", wants: [c-retired-teas], must: [["stays up", "inbound links"]]}
  - {text: "building the stocktake form. what unit is inventory kept in, and against which model?", wants: [stock-and-sundries], must: [["integer grams"]]}
  - {text: "admin promotions list needs pagination", wants: [], fine: []}
  - {text: "design a printable gift card, A6, with the code in a big monospace font", wants: [], fine: []}
  - {text: "let subscribers tick 'no smoky teas' in their box preferences", wants: [], fine: []}
  - {text: "review stars have no accessible label, screen readers just say image five times", wants: [], fine: []}
  - {text: "add a supplier dropdown to the lot form", wants: [], fine: []}
  - {text: "the header overlaps the hero image on iphone landscape", wants: [], fine: []}
  - {text: "move the courier tracking url helper out of ApplicationHelper", wants: [], fine: []}
  - {text: "show the search term in the page title on the results page", wants: [], fine: [how-search-works]}
  - {text: "gift message box should show how many characters are left", wants: [], fine: []}
  - text: "Subscription emails look broken in Outlook on Windows: the logo is enormous, the green button loses its background and the two columns stack with a big gap between them. Gmail and Apple Mail are fine. It affects everything from SubscriptionMailer, so I guess it's the shared layout. Could you redo it with tables?"
    wants: []
    fine: []
  - text: "On the basket page, pressing the plus button quickly makes the quantity jump around, 2, 3, back to 2, then 4. Each click sends its own request and the turbo stream responses seem to come back out of order. The final number in the database is right, it's only the display that flickers. Debounce it or abort the earlier request."
    wants: []
    fine: []
  - text: "Uploading a teaware photo straight from a phone fails in the admin with Vips::Error, 'heif: Unsupported feature'. JPEGs are fine. The potters all send HEIC and I'm tired of converting them one at a time. See if we can get support into the Docker image, or failing that show a helpful message on the form."
    wants: []
    fine: []
  - text: "The admin customer page takes eight seconds for anyone with a long history. The log shows a query per order for line items and another per line item for the variant, several hundred in all. Bullet has been complaining about it for ages. Add the right includes and show only the latest twenty orders with a link to the rest."
    wants: []
    fine: []
  - text: "I'd like a little brewing timer on each tea's page. It reads the steep time we already store for the product, counts down when you press start, and plays a soft chime at the end. For oolongs it should offer a second and third infusion. Plain Stimulus, nothing saved on the server."
    wants: []
    fine: []
  - {text: "sidekiq web ui has lost its stylesheet in production", wants: [], fine: []}
  - {text: "nearly, bit more padding", wants: [], fine: []}
  - {text: "run just that one spec", wants: [], fine: []}
  - {text: "I've changed it myself, reread the file", wants: [], fine: []}
  - {text: "yes please", wants: [], fine: []}
  - {text: "can you say that in plain english", wants: [], fine: []}
  - {text: "roll back the migration and redo it", wants: [], fine: []}
  - {text: "right, that's enough for today, push what we've got", wants: [], fine: []}
