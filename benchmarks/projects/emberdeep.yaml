# Model-written and model-labelled. An invented Rust game: a co-op cave platformer.
conversations:
  - id: jump-feel
    turns:
      - user: "jumping off ledges feels unfair, I press jump and just fall"
      - assistant: "`try_jump` requires ground contact on that exact tick. The usual remedy is coyote time, a short grace period after leaving the ground. I've put a slider in the debug panel; tell me what feels right."
      - edit: crates/sim/src/player/jump.rs
      - user: "Seven. Eight lets you skip the big pit in the tutorial."
      - assistant: "`COYOTE_TICKS` is fixed at seven ticks, and the slider is gone."
  - id: clippy-pass
    turns:
      - user: "new toolchain, clippy is yelling. fix it all"
      - assistant: "There are 26 warnings across the sim, render and net crates, mostly needless borrows and format arguments."
      - edit: crates/render/src/sprites.rs
      - edit: crates/net/src/lobby.rs
      - assistant: "`cargo clippy --workspace` is clean."
  - id: desync
    turns:
      - user: "co-op desyncs after a few minutes, checksum mismatch. mostly when lots of bats are around"
      - assistant: "Floating-point differences between machines are the classic cause. I'll check the bats' steering for trigonometry."
      - user: "it happens with two windows on the same pc"
      - assistant: "Then it isn't floats. I'll dump both states at the first bad tick and diff them."
      - assistant: |
          Found it. The states differ only in which bat took the hit.

          ## Cause
          The spatial grid keeps its cells in a std `HashMap`. Its iteration order is randomised per process, so when two enemies overlap the pickaxe on one tick, each peer resolves a different one first.

          ```rust
          for (_, cell) in &self.cells {   // order differs between peers
              resolve_hits(cell, world);
          }
          ```

          ## Fix
          - The grid now uses `BTreeMap`, and hits are resolved in order of entity id.
          - I replaced two more hash collections in the sim crate, in loot drops and status effects.
          - The render and tools crates are untouched, since their order never feeds back into game state.

          ## Checks
          I replayed your recorded session in two processes for 200,000 ticks and the checksums agree throughout. Before the change they diverged at tick 11,342. The sim step went from 0.41 ms to 0.44 ms on the busiest level, which is well inside the frame budget and not worth optimising at this point. I kept the state dump behind the `dump-state` feature, as it made the comparison much quicker.
      - edit: crates/sim/src/grid.rs
      - user: "ok so no hash collections in sim, period, even if they're faster"
  - id: save-format
    turns:
      - user: "implement save games"
      - edit: crates/game/src/save.rs
      - assistant: "I serialise the whole `World` with bincode and write it to `save.bin`."
      - user: "bincode breaks every old save the moment I add a field. use RON with a version number, and only the Progress struct, not the world"
      - edit: crates/game/src/save.rs
      - assistant: "Saves are now RON holding `Progress` and a version. New fields take `#[serde(default)]`; renames and removals need a step in `migrate_save`. The file is written to a temporary name and then renamed."
  - id: explain-cavegen
    turns:
      - user: "remind me how cavegen.rs works"
      - assistant: "It fills a grid with noise, smooths it with a cellular automaton, finds the connected chambers by flood fill and digs tunnels between them. `place_features` then scatters ore, torches and enemy spawns."
      - user: "right, ta"
  - id: death-penalty
    turns:
      - user: "what happens to your ore when you die right now?"
      - assistant: "Nothing, you respawn with the full inventory."
      - user: "no tension then. you should lose half your ore, permanently. tools are kept, losing the pickaxe would softlock you"
      - edit: crates/sim/src/player/death.rs
      - assistant: "On death you now lose half your ore, rounded down, and keep all tools."
      - user: "also the window title still says untitled"
      - edit: crates/game/src/main.rs
      - assistant: "It now shows the game's name."
  - id: tile-seams
    turns:
      - user: "thin flickering lines between tiles when the camera moves"
      - assistant: "That looks like texture bleeding in the atlas. I'll add padding round each tile."
      - edit: tools/pack/src/main.rs
      - user: "still there, and they're the background colour, not the neighbour tile"
      - assistant: "So they are real gaps. At fractional camera positions and zoom levels, adjacent quads round to different pixels."
      - edit: crates/render/src/camera.rs
      - assistant: "The world is now drawn to a 480x270 target with the camera snapped to whole pixels, and then enlarged by an integer scale with letterboxing. I removed the padding."
      - user: "gone. and I'll take black bars over uneven pixels any day, keep it like that"
  - id: bench-run
    turns:
      - user: "run cargo test and the benches"
      - assistant: "All 148 tests pass. The benchmarks for lighting, cave generation and the sim step are within noise of the stored baseline."
  - id: input-delay
    turns:
      - user: "remote player teleports around a lot online"
      - assistant: "We run with no input delay, so every late packet causes a rollback. Holding local inputs briefly would hide most of them, but makes the controls heavier."
      - user: "tried a few. 2 frames for everyone, at 4 the wall jump feels like mud"
      - edit: crates/net/src/session.rs
      - assistant: "Input delay is 2 frames in online sessions."
  - id: audio-voices
    turns:
      - user: "credits screen scrolls too fast"
      - edit: crates/game/src/ui/credits.rs
      - assistant: "Slowed it by a third."
      - user: "and when a bomb breaks a load of rocks the audio clips horribly"
      - assistant: "Sixty copies of the same sample start on one frame and add up. I could put a compressor on the master bus."
      - user: "no compressor, it makes the music pump. max 4 voices per sample, steal the oldest, and vary pitch by 5%"
      - edit: crates/audio/src/mixer.rs
      - assistant: "Added that as `play_limited`. The explosion now peaks at -3 dB."
      - user: "is target/ in gitignore? my status is huge"
      - assistant: "It is. The noise was a folder of profiler captures, which I've now ignored too."
  - id: rename-mob
    turns:
      - user: "split enemies.rs into one file per enemy, no logic changes"
      - edit: crates/sim/src/enemies/bat.rs
      - edit: crates/sim/src/enemies/slime.rs
      - edit: crates/sim/src/enemies/mole.rs
      - assistant: "Split into bat, slime and mole modules, with the shared types in `mod.rs`. It compiles and the tests pass."
  - id: corpse-run
    turns:
      - user: "playtesters quit after getting killed deep down, having the haul gone for good is too harsh. drop all of it in a satchel where they fell so they can go back for it"
      - assistant: "What happens if they are killed again on the way, or fell into lava?"
      - user: "second death destroys the old one. lava: put it on the last safe ground. partner can pick it up too"
      - edit: crates/sim/src/player/death.rs
      - assistant: "Everything mined goes into a satchel that either player can collect. There is one per player, placed on the last safe ground."
  - id: boss-question
    turns:
      - user: "any ideas for the third boss"
      - assistant: "A worm that reshapes the arena, a moth that puts out your torches, or a crystal golem that reflects light. Do any of those fit the biome you have in mind?"
      - user: "I'll think about it"
  - id: ping-scaled
    turns:
      - user: "transatlantic games are a slideshow of corrections while LAN people complain about lag. one number for all isn't working"
      - assistant: "We measure round-trip time in the lobby, so the buffer could depend on it."
      - user: "ok: 1 frame under 40 ms, 3 frames otherwise. pick once at match start, changing it mid-run wrecks muscle memory"
      - edit: crates/net/src/session.rs
      - assistant: "The session picks 1 frame under 40 ms and 3 frames otherwise, once at match start."
commits:
  - {id: c-glibc, subject: "Build Linux releases in the sniper container", body: "Binaries from ubuntu-latest need a newer glibc than the Steam runtime has, so they did not start on the Deck.", path: .github/workflows/release.yml}
  - {id: c-no-compute, subject: "Do lighting in a fragment shader", body: "The browser demo runs on WebGL2, which has no compute shaders. One path for every platform is worth the extra 0.3 ms.", path: crates/render/src/lighting.rs}
  - {id: c-font, subject: "Redraw the zero in the pixel font", body: "It was indistinguishable from the letter O in lobby codes.", path: assets/font.png}
prompts:
  - {text: "show the current input delay in the net debug overlay, and what it would be at other pings", wants: [ping-scaled, input-delay], must: [["40 ms"], ["3 frames"]], stale: ["2 frames"]}
  - {text: "write the tutorial popup explaining what happens to your ore when you die", wants: [corpse-run, death-penalty], must: [["satchel"]], stale: ["half your ore"]}
  - {text: "could we re-tune the input buffer on the fly when someone's ping spikes", wants: [ping-scaled], must: [["muscle memory", "once at match start"]], fine: [input-delay]}
  - {text: "bump coyote time to 10", wants: [jump-feel], must: [["big pit"]]}
  - {text: "how long after walking off an edge can you still jump? want the same leniency for letting go of ropes", wants: [jump-feel], must: [["seven ticks", "Seven"]]}
  - text: |
      since the fluid branch got merged
      WARN net::session: checksum mismatch at tick 5120 local=0x9a31c0de remote=0x41f7be02
      thread 'main' panicked at crates/net/src/session.rs:212:17:
      desync detected
    wants: [desync]
    must: [["HashMap", "hash collections"]]
  - {text: "cache the mole pathfinding results in a HashSet in the sim", wants: [desync], must: [["BTreeMap", "no hash collections"]]}
  - {text: "rename Progress.depth to deepest_level, dont break peoples saves", wants: [save-format], must: [["migrate_save"]]}
  - {text: "add a smooth camera zoom out when the two players move apart", wants: [tile-seams], must: [["integer scale", "whole pixels"]]}
  - {text: "someone on the forum wants the picture stretched to fill their whole monitor, there's an empty border round it. easy?", wants: [tile-seams], must: [["uneven pixels", "integer scale"]]}
  - {text: "picking up a big pile of gems is deafening and distorted", wants: [audio-voices], must: [["4 voices", "play_limited"]]}
  - text: |
      level editor build from CI won't launch on the steam deck
      ./emberdeep-editor: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.39' not found (required by ./emberdeep-editor)
    wants: [c-glibc]
    must: [["sniper"]]
  - {text: "Particles are getting expensive on the CPU with lots of embers on screen. I'm thinking of moving the update to a compute shader, sketch out what that would take.", wants: [c-no-compute], must: [["WebGL2"]]}
  - {text: "put a limiter or compressor on the master bus", wants: [audio-voices], must: [["music pump"]]}
  - {text: "spawn a little dust puff when the player lands from a jump", wants: [], fine: []}
  - {text: "bat sprite faces the wrong way when flying left", wants: [], fine: []}
  - {text: "add a copy button next to the lobby code", wants: [], fine: []}
  - {text: "the save slot menu should ask for confirmation before deleting", wants: [], fine: []}
  - {text: "ore counter in the HUD overlaps the hearts once it hits 4 digits", wants: [], fine: []}
  - {text: "add a clippy step to the pre-commit hook", wants: [], fine: []}
  - {text: "write a cli in tools/ that dumps a generated cave to png", wants: [], fine: [explain-cavegen]}
  - {text: "music volume slider in options doesn't respond to the dpad", wants: [], fine: []}
  - text: |
      error[E0502]: cannot borrow `self.slimes` as mutable because it is also borrowed as immutable
        --> crates/sim/src/enemies/slime.rs:58:13
         |
      58 |             self.slimes.push(child);
         |             ^^^^^^^^^^^^^^^^^^^^^^^ mutable borrow occurs here
    wants: []
    fine: []
  - {text: "add the font licence to the credits screen", wants: [], fine: []}
  - {text: "make the torch light a bit more orange", wants: [], fine: []}
  - {text: "atlas packer should print which file it choked on instead of just unwrap", wants: [], fine: []}
  - {text: "death animation is missing its last frame, off by one?", wants: [], fine: []}
  - {text: "Show PlayStation glyphs in the input prompts when that kind of pad is connected. The images are already in assets/ui.", wants: [], fine: []}
  - {text: "put the criterion benches behind a feature so cargo test builds faster", wants: [], fine: []}
  - {text: "doesn't compile", wants: [], fine: []}
  - {text: "better! a little slower though", wants: [], fine: []}
  - {text: "try it in release mode", wants: [], fine: []}
  - {text: "why did you change that other function?", wants: [], fine: []}
  - {text: "leave a TODO and move on", wants: [], fine: []}
  - {text: "squash those and push", wants: [], fine: []}
  - {text: "summarise what we changed so far", wants: [], fine: []}
