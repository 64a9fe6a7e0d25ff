# Model-written and model-labelled. An invented mobile app in Flutter: hike recording with offline maps.
conversations:
  - id: gps-sampling
    turns:
      - user: "recording a hike eats 20% battery an hour. what are we asking the gps for"
      - assistant: "`TrackRecorder` requests best accuracy once a second, with no distance filter. A slower rate would save the most, at the cost of detail. How coarse can the track be?"
      - user: "every 15 seconds is plenty, people are walking. it has to last a full day out"
      - edit: lib/recording/track_recorder.dart
      - assistant: "The recorder now takes a fix every 15 seconds. On the test phone that comes to about 5% an hour."
  - id: analyzer-cleanup
    turns:
      - user: "flutter analyze has like 40 infos, clear them"
      - assistant: "Most are missing `const` and deprecated `withOpacity` calls on the map and trail screens."
      - edit: lib/map/map_screen.dart
      - edit: lib/trails/trail_card.dart
      - assistant: "No issues found now."
  - id: sync-conflicts
    turns:
      - user: "if you edit a hike on the phone and the tablet while offline one of the edits is lost on sync"
      - edit: lib/sync/merge.dart
      - assistant: "I added last-write-wins on `updatedAt`, so at least the newer edit survives."
      - user: "that's still losing one. and device clocks are junk after a week in airplane mode. merge per field against the server revision"
      - assistant: "And when both devices changed the same field?"
      - user: "server wins, except journal text. never drop something a person wrote, keep both"
      - edit: lib/sync/merge.dart
      - assistant: |
          Reworked the merge.

          ## How it works
          Each local row remembers the server revision it was based on. On sync we compare base, local and remote, per field:

          | local | remote | result |
          |---|---|---|
          | changed | same | local |
          | same | changed | remote |
          | changed | changed | server wins |

          Journal text is the exception: we keep both versions, one after the other, with a divider that names the device.

          ## What changed
          - `merge.dart` has the three-way merge and no longer reads any timestamp.
          - The `hikes` table has a new `base_revision` column, with a migration.
          - `SyncService` fetches again and repeats the merge when the server answers 409.

          ## Tests
          I added twelve cases, including a device whose clock is a year behind, and an edit on one device to a hike that was renamed on the other. All of them pass, as does the existing sync suite. I have not tried it on two physical devices, so that is worth doing before the release. The quickest check is to take both offline, change the title on one and the rating on the other, and reconnect.
  - id: elevation-gain
    turns:
      - user: "elevation gain says 900m for a flat canal walk"
      - assistant: "That is roughly a factor of three off a plausible value, so I suspect feet are being shown as metres."
      - user: "no, it's FLAT. should be about 20"
      - assistant: "I plotted the raw samples. Altitude jitters by a few metres between fixes, and we add up every positive step, so noise accumulates into a mountain."
      - edit: lib/stats/elevation.dart
      - assistant: "I added hysteresis: a rise counts only once it exceeds 6 m from the last low point. The canal walk gives 18 m, and your ridge hike is within 3% of the survey figure. With 10 m the rolling hills were undercounted."
      - user: "6 it is"
  - id: explain-providers
    turns:
      - user: "explain how the map screen gets its state, I've lost track of the providers"
      - assistant: "`MapScreen` watches three Riverpod providers: `cameraProvider` for the viewport, `activeTrackProvider` for the line being recorded and `waypointsProvider` for markers. The last two are streams from the Drift database, so the map redraws when a row changes."
  - id: free-regions
    turns:
      - user: "add the paywall for offline maps"
      - assistant: "I'll check the RevenueCat entitlement before a download starts. How many regions does a free user get?"
      - user: "Three. Tiles cost us real money. Recording stays free forever though."
      - edit: lib/offline/region_quota.dart
      - assistant: "Free users can download three regions, and the fourth opens the paywall."
  - id: ios-rejection
    turns:
      - user: "apple rejected the build, guideline 5.1.1, something about location"
      - assistant: "The usual reason is a vague purpose string. I'll make it more specific."
      - edit: ios/Runner/Info.plist
      - user: "rejected again. they attached a screenshot of onboarding"
      - assistant: "The screenshot shows the real objection: we ask for Always access during onboarding, before any feature needs it. We don't need it at all, since a session started in the foreground continues in the background with When In Use."
      - edit: lib/onboarding/permissions_step.dart
      - assistant: "Removed the step. We ask for When In Use only, on the first tap of Record."
      - user: "approved. no permission prompts in onboarding ever again, of any kind"
  - id: golden-update
    turns:
      - user: "golden tests fail after the font bump, regenerate"
      - assistant: "Regenerated 16 goldens for the trail card, hike summary and paywall. The differences are only in text antialiasing."
      - user: "ok commit"
      - assistant: "Committed."
  - id: share-privacy
    turns:
      - user: "share sheet crashes on ipad"
      - edit: lib/share/share_hike.dart
      - assistant: "iPad needs an anchor rectangle for the popover. It now gets the button's bounds."
      - user: "just noticed the shared map shows my walk starting at my front door. not ok"
      - assistant: "I can hide the first and last 200 m of the line."
      - user: "a fixed radius can be triangulated from a few walks. random between 300 and 700 m, seeded per hike, for anything other people can see"
      - edit: lib/share/trim_ends.dart
      - assistant: "Added `trimEnds`, applied before the share image is drawn."
      - user: "last thing, the settings icon is the filled one and the rest are outlined"
      - edit: lib/shell/nav_bar.dart
      - assistant: "Switched it to the outlined icon."
  - id: tiles-vanish
    turns:
      - user: "reviews say downloaded maps are blank when they get to the trailhead. can't reproduce"
      - assistant: "It may be the tiles' HTTP expiry, with the map refusing stale tiles when offline."
      - user: "one of them sent diagnostics, the mbtiles file is just not there. phone was nearly full"
      - assistant: "Then the OS deleted it. We save under `getTemporaryDirectory()`, which is purged when storage runs low."
      - edit: lib/offline/tile_store.dart
      - assistant: "Downloads now go in Application Support, marked as excluded from backup so that gigabytes don't end up in iCloud. Existing files are moved on the next launch."
  - id: rename-waypoint
    turns:
      - user: "Poi -> Waypoint in the dart code, we use both and it's confusing"
      - edit: lib/waypoints/waypoint.dart
      - edit: lib/map/markers.dart
      - assistant: "Renamed in 19 files and reran build_runner. Tests pass."
  - id: switchbacks
    turns:
      - user: "distance comes out 12% short on steep trails, the line cuts straight across the zigzags"
      - assistant: "The points are too far apart in time to catch the turns. Triggering on movement would catch them, and would log nothing during rests."
      - user: "do that. a point per 8 metres moved, forget the timer. throw away anything with accuracy worse than 30 m"
      - edit: lib/recording/track_recorder.dart
      - assistant: "Location updates now come every 8 metres, and those with accuracy worse than 30 m are dropped. Replaying the steep route gives a distance within 2%."
  - id: watch-question
    turns:
      - user: "how hard would a watch app be"
      - assistant: "Flutter doesn't target watchOS, so it would be a separate native target. Would it only show the current hike's stats, or record on its own?"
      - user: "dunno yet, just curious"
  - id: pricing-test
    turns:
      - user: "experiment's over, hardly anyone ever reached the limit so nobody upgrades. non-subscribers get a single saved area from now on"
      - assistant: "What about people who already have more than that on their phone?"
      - user: "they keep them. never remove a map, someone could be on a mountain relying on it. same when a subscription lapses"
      - edit: lib/offline/region_quota.dart
      - assistant: "The allowance is a single saved area. It is checked only when a new download starts, so existing maps always keep working."
commits:
  - {id: c-photo-size, subject: "Shrink photos before upload", body: "Full-size images timed out on weak mountain signal and blocked the sync queue. Resize to 2048 px on the long edge at quality 80.", path: lib/photos/upload.dart}
  - {id: c-min-sdk, subject: "Keep minSdk at 24", body: "About 9% of recordings come from old rugged handsets stuck on Android 7. Hold back the camera plugin instead of dropping them.", path: android/app/build.gradle}
  - {id: c-splash, subject: "Match the splash colour to the theme", body: "The white splash flashed before the dark home screen appeared.", path: pubspec.yaml}
prompts:
  - {text: "adding a battery saver toggle that halves the gps sampling. what's the normal rate?", wants: [switchbacks, gps-sampling], must: [["8 metres"]], stale: ["15 seconds"]}
  - {text: "write the store listing bit comparing free and pro offline maps", wants: [pricing-test, free-regions], must: [["single saved area"]], stale: ["three regions"]}
  - {text: "handle the revenuecat expiration event, clean up whatever they're no longer entitled to", wants: [pricing-test], must: [["never remove a map", "existing maps always keep working"]], fine: [free-regions]}
  - {text: "gear lists need to sync between devices too, including conflicting offline edits", wants: [sync-conflicts], must: [["per field"], ["server wins"]]}
  - {text: "user says their diary entry shows up twice with a line in between, slightly different wording. bug?", wants: [sync-conflicts], must: [["keep both"]]}
  - {text: "add total descent next to elevation gain", wants: [elevation-gain], must: [["6 m", "hysteresis"]]}
  - {text: "why is our climb number lower than what my watch reports on bumpy ground", wants: [elevation-gain], must: [["6 m", "hysteresis"]]}
  - {text: "ask for push notif permision on the last onboarding page", wants: [ios-rejection], must: [["no permission prompts in onboarding"]]}
  - {text: "I want a community feed where people can publish a hike with its route on a map. Start with the upload payload and the feed card; comments and likes can come later.", wants: [share-privacy], must: [["300 and 700", "trimEnds"]]}
  - text: |
      crashlytics, only on devices low on storage:
      PathNotFoundException: Cannot open file, path = '/var/mobile/Containers/Data/Application/8F2C/Library/Caches/contours/alps.mbtiles' (OS Error: No such file or directory, errno = 2)
      #0 _File.open (dart:io/file_impl.dart:381)
      #1 ContourLayer.load (package:trailnote/map/contour_layer.dart:44)
    wants: [tiles-vanish]
    must: [["Application Support"]]
  - {text: "where on disk should the downloadable routing packs go? they must be there with no signal", wants: [tiles-vanish], must: [["Application Support"]]}
  - {text: "photos look soft on the web viewer when zoomed, are we compressing them?", wants: [c-photo-size], must: [["2048"]]}
  - text: |
      Execution failed for task ':app:processDebugMainManifest'.
      > Manifest merger failed : uses-sdk:minSdkVersion 24 cannot be smaller than version 26 declared in library [:health]
      just bump minSdk?
    wants: [c-min-sdk]
    must: [["rugged", "9%"]]
  - {text: "auto-start recording with a geofence at the trailhead, guess we need Always location on ios", wants: [ios-rejection], must: [["When In Use"]]}
  - {text: "trail card title should wrap to two lines and then ellipsize", wants: [], fine: []}
  - {text: "add a water source icon to the waypoint picker", wants: [], fine: []}
  - {text: "the compass on the map screen sits under the notch in landscape", wants: [], fine: []}
  - {text: "haptic tick when you pause or resume recording", wants: [], fine: []}
  - {text: "elevation chart gradient is invisible in dark mode", wants: [], fine: []}
  - {text: "paywall close button is too small to hit, make the tap target bigger", wants: [], fine: []}
  - {text: "let people rename an offline region from the list", wants: [], fine: []}
  - {text: "add a golden test for the empty hikes screen", wants: [], fine: [golden-update]}
  - {text: "sync spinner in the app bar rotates the wrong way lol", wants: [], fine: []}
  - {text: "swipe between photos in the hike gallery, with a hero animation from the thumbnail", wants: [], fine: []}
  - text: |
      A RenderFlex overflowed by 23 pixels on the right.
      The relevant error-causing widget was:
        Row Row:file:///lib/stats/hike_summary.dart:72:14
      only in German
    wants: []
    fine: []
  - {text: "onboarding page dots don't update when you swipe back", wants: [], fine: []}
  - {text: "keyboard covers the journal text field on small android phones", wants: [], fine: []}
  - {text: "Add a search box to the trails tab that filters by name as you type. New riverpod provider for the query is fine.", wants: [], fine: []}
  - {text: "bump the ios build number and run pod install", wants: [], fine: []}
  - {text: "hot reloaded, looks the same", wants: [], fine: []}
  - {text: "a bit more padding", wants: [], fine: []}
  - {text: "perfect, now the same for the other two screens", wants: [], fine: []}
  - {text: "stop, wrong file", wants: [], fine: []}
  - {text: "run it on the simulator and tell me what you see", wants: [], fine: []}
  - {text: "what's left on the list?", wants: [], fine: []}
  - {text: "format everything and commit", wants: [], fine: []}
