# Model-written and model-labelled. An invented PyTorch training repository: bird species from field recordings. Long, untidy conversations.
conversations:
  - id: honest-split
    turns:
      - user: "we report 0.91 mAP on val and the ecologists ran the model on this spring's cards and got more like 0.6. that's embarrassing. I suspect make_splits.py"
      - assistant: "Reading it now. It shuffles five-second clips and takes a tenth for validation, so neighbouring clips from one recording land on both sides. I'll group by source file with `GroupShuffleSplit`."
      - edit: warblenet/data/make_splits.py
      - user: "file isn't enough. same box on the same tree hears the same wren and the same stream every morning. hold out whole sites"
      - assistant: "Grouping on `site_id` instead. There are 143 sites, so I'll draw 29 of them at random for validation."
      - user: "(ignore the wandb warnings, their API is having a day.) some of those sites are 300m apart along one hedge, it's the same birds. anything within 2 km counts as one site"
      - edit: warblenet/data/make_splits.py
      - assistant: "I cluster the coordinates first, which leaves 88 groups. Eleven rare species now have no validation examples at all. I could move a handful of their clips across so that every class is represented."
      - user: "no, that's the leak again, for exactly the classes people care about. a species heard at fewer than 3 groups goes entirely into train and we print n/a for it"
      - assistant: "Done, and those are left out of the macro average. The split is recomputed from the seed at the start of each run, so new data is picked up automatically."
      - user: "then no two runs are comparable. freeze it in splits/v4.csv, and new sites go to train until we deliberately cut a new version. also it's `groups` not `grps`, we can afford the vowels"
      - edit: splits/v4.csv
      - edit: warblenet/data/make_splits.py
      - assistant: "Written and renamed. I've queued the baseline, which should finish in about four hours."
      - user: "0.64. painful but believable"
  - id: nan-loss
    turns:
      - user: "loss goes to nan somewhere in epoch 3, third run in a row. step differs a bit each time"
      - assistant: "Epoch 3 is where warmup ends and the learning rate peaks, so this looks like divergence. I'll halve the peak and add gradient clipping."
      - edit: configs/base.yaml
      - user: "nan in epoch 5 now. and the curve is perfectly smooth right up to it, grad norm flat"
      - assistant: |
          Then it isn't divergence. A sudden failure with no build-up suggests a corrupt file that decodes to non-finite samples. Let me scan the corpus:

          ```
          $ python -m warblenet.tools.scan --check finite
          100%|██████████| 412903/412903 [18:41<00:00]
          non-finite: 0   unreadable: 0
          ```

          Nothing, though a truncated FLAC might still decode differently under a random seek. I can wrap the loader so that bad batches are skipped.
      - user: "don't paper over it. dump the batch when it happens and look"
      - edit: warblenet/train.py
      - assistant: "Caught one at step 20,114. The waveforms are all finite, but one is exactly zero throughout, from a recorder whose microphone had come unplugged. Its spectrogram is `-inf`."
      - assistant: "That's the real cause: the mel frontend runs under autocast, and our 1e-10 epsilon underflows to zero in fp16, so digital silence takes the log of zero. It only shows when mixup happens to leave such a clip unmixed, which is why the step moved around."
      - user: "so just use bf16?"
      - assistant: "That would work on the A100s, but half of the queue is V100s, which don't support it."
      - user: "right. frontend in float32 always then, and clamp at 1e-5. keep the silent clips, dead mics happen in the field too. and undo your lr thing"
      - edit: warblenet/features/mel.py
      - edit: configs/base.yaml
      - assistant: "Feature extraction now runs in float32 with autocast disabled and clamps at 1e-5 before the log. The learning rate is restored. The saved batch gives a loss of 0.083."
      - user: "12 epochs in, still alive"
  - id: sampler-chat
    turns:
      - user: "what does BalancedSampler actually do with multi-label clips? never read it properly"
      - assistant: "It gives each clip the weight of its rarest label and draws with replacement. A clip with a robin and a nightjar is weighted as a nightjar clip, so the robin comes along for free."
      - user: "so common species are still over-represented"
      - assistant: "Somewhat. In one simulated epoch the commonest class appears about nine times as often as the median one, against roughly seventy times in the raw data."
      - user: "interesting. and under ddp does each rank draw its own?"
      - assistant: "Each rank builds the same index list from the epoch number and takes its own stride through it."
      - user: "ok was just curious, reading a paper on it over lunch"
  - id: augment-limits
    turns:
      - user: "add augmentation. overfitting"
      - assistant: |
          Absolutely! Let me look at the current pipeline before adding anything.

          At the moment `ClipDataset` only applies a random crop and mixup. Audio models usually benefit a great deal from a richer set of transforms, so I'll build a composable chain following common practice in speech and music tagging:

          ```python
          TRAIN_CHAIN = Compose([
              PitchShift(min_semitones=-4, max_semitones=4, p=0.5),
              TimeStretch(min_rate=0.8, max_rate=1.25, p=0.5),
              Reverse(p=0.2),
              AddGaussianNoise(min_amplitude=0.001, max_amplitude=0.015, p=0.5),
              Gain(min_gain_db=-12, max_gain_db=6, p=0.5),
          ])
          ```

          Each transform has its own probability, so the model sees a different variant of each clip in every epoch. This should noticeably improve generalisation and make the model more robust to real-world conditions. I'll wire it into the Hydra config so that it's easy to experiment with, then run a smoke test on the small subset.
      - edit: warblenet/data/augment.py
      - user: "pitch is the species. half a semitone max. no reversing"
      - assistant: |
          You're completely right, and I'm sorry for carrying over speech defaults without thinking about the domain. A rising call played backwards is a falling call, and a large shift could turn one tit into another while keeping the old label.

          ```diff
          -    PitchShift(min_semitones=-4, max_semitones=4, p=0.5),
          +    PitchShift(min_semitones=-0.5, max_semitones=0.5, p=0.5),
               TimeStretch(min_rate=0.8, max_rate=1.25, p=0.5),
          -    Reverse(p=0.2),
          ```

          Smoke test on the small subset:

          ```
          epoch 1  loss 0.214  val_map 0.188  412 clips/s
          epoch 2  loss 0.131  val_map 0.297  409 clips/s
          epoch 3  loss 0.102  val_map 0.351  415 clips/s
          ```

          Training is stable and throughput has barely moved. The Gaussian noise stays in as a stand-in for wind and rain, and should help with the noisier upland sites. Shall I launch a full run?
      - user: "hiss isn't rain. mix in our own birdless clips. snr 3 to 18 dB"
      - edit: warblenet/data/augment.py
      - assistant: "Replaced it with a background mixer that samples from all 31,000 clips marked as having no birds."
      - user: "train sites only"
      - edit: warblenet/data/augment.py
      - assistant: |
          ## 🎉 Augmentation pipeline complete

          Good catch, that would have leaked the sound of the validation sites into training.

          ### 🎛️ Final chain
          | Transform | Setting |
          |---|---|
          | Pitch shift | at most ±0.5 semitones, since pitch identifies the species |
          | Reversal | never |
          | Background | real birdless clips from train sites only, SNR 3 to 18 dB |
          | Stretch and gain | as first proposed |

          ### 📁 Files touched
          - `warblenet/data/augment.py` has the chain and the new `BackgroundMixer`
          - `configs/augment/default.yaml` exposes every probability
          - `tests/test_augment.py` checks shapes, dtypes and determinism

          ### ✅ Verification
          ```
          tests/test_augment.py ......... 9 passed in 4.12s
          ```

          This gives you a solid, flexible foundation for future experiments. Just say the word if you'd like an ablation over the individual transforms!
      - user: "launch it"
  - id: ruff-pass
    turns:
      - user: "pre-commit is failing on files I didn't touch"
      - assistant: "The hook updated ruff, which now reports 23 findings: unused imports, a few `zip` calls without `strict`, and one mutable default argument in `plot_confusion`."
      - edit: warblenet/eval/plots.py
      - edit: warblenet/data/augment.py
      - assistant: "All fixed. `pre-commit run -a` is clean and the unit tests pass."
      - user: "the notebook too?"
      - assistant: "Yes, it had one unused `import seaborn`."
  - id: scratch-quota
    turns:
      - user: "cluster admin emailed, we're at 9.4 TB on scratch and it's nearly all checkpoints. need a cleanup rule before they make one for us"
      - assistant: "Every run saves each epoch at 1.1 GB. I'd keep only the checkpoint with the lowest validation loss."
      - user: "val loss is dominated by the common birds. best 2 by macro mAP, plus last.ckpt so preempted jobs can resume"
      - edit: warblenet/callbacks.py
      - assistant: "Updated the callback. For old runs I can write a pruning script that deletes anything untouched for a month."
      - user: "45 days, reviews take longer than a month to come back. and it must skip any run dir with a PINNED file in it, those are cited in papers"
      - edit: scripts/prune_runs.py
      - assistant: "The script removes weights from runs idle for 45 days unless they contain `PINNED`. A dry run would free 7.8 TB."
      - user: "run it. different topic, the confusion matrix labels overlap so badly I can't read them"
      - edit: warblenet/eval/plots.py
      - assistant: "Pruning is under way. I rotated the labels and scaled the figure with the number of classes."
      - user: "better. can you also dig out the bibtex for the PCEN paper, it's somewhere in docs/"
      - assistant: "It's the third entry in `docs/refs.bib`. The year field was missing its closing brace, which I fixed."
      - user: "that explains the latex error from last week"
  - id: survey-detections
    turns:
      - user: "The trust wants a species list per site from predict.py, and the trial one had a bittern in a supermarket car park. We need proper rules for when a score becomes a reported detection."
      - assistant: "Currently any window scoring over 0.5 is reported. The simplest improvement is to raise that to 0.8 across the board."
      - user: "One number won't do, the scores aren't comparable between classes. Per species, chosen on val to hit 92% precision. A false record costs a volunteer a site visit, a missed one costs nothing much."
      - edit: warblenet/eval/thresholds.py
      - assistant: "Thresholds are fitted per class and saved beside the weights. Any single window over its threshold now puts the species on the list."
      - user: "A gate squeak can do that once. Needs three windows inside ten minutes."
      - assistant: "Added the persistence check. I could also use range maps to delete species that shouldn't occur at the location."
      - user: "is the gpu runner down again? my PR's been pending for an hour"
      - assistant: "It shows as offline since this morning, so the job is just waiting in the queue."
      - user: "typical. ok, range maps: don't delete, vagrants are the exciting bit. send those to needs_review.csv and someone listens"
      - edit: warblenet/predict.py
      - assistant: |
          All in. To sum up the reporting rules:

          1. Each species has its own threshold, fitted for 92% precision, because false records cost more than misses.
          2. A species is listed after three windows inside ten minutes.
          3. Out-of-range species are never dropped; they go to `needs_review.csv`.

          On the trial data the car park goes from 41 species to 17, without the bittern.
      - user: "great, I'll send them the new lists monday"
  - id: merge-hydra-branch
    turns:
      - user: "merge main into my convnext branch, there'll be conflicts in the configs"
      - assistant: "Two conflicts: `configs/base.yaml`, where the callbacks block moved, and `uv.lock`."
      - edit: configs/base.yaml
      - assistant: "I took main's layout, kept your backbone entry and regenerated the lock file. `train.py --cfg job` prints a complete config."
      - user: "quick sanity run?"
      - assistant: "Fifty steps on the small subset ran without errors."
  - id: monday-mixed-bag
    turns:
      - user: "tqdm is writing a line per step into the slurm logs, they're 200MB each"
      - edit: warblenet/train.py
      - assistant: "The bar is now off when stdout isn't a terminal."
      - user: "ta. now, the new recorders write 48k and the old ones 22.05k, and some donated stuff is 44.1. ingest just asserts. what do we do"
      - assistant: "The usual choice is to resample everything to 16 kHz on load, which keeps the inputs small and matches most pretrained audio models."
      - user: "that chops everything over 8k and goldcrests sing right up there. 32 kHz. and do it once at ingest with soxr, on-the-fly resampling starved the GPUs last time"
      - edit: warblenet/data/ingest.py
      - assistant: "Ingest converts to 32 kHz with soxr. Stereo files are averaged down to mono."
      - user: "don't average, the two mics are spaced and you get comb filtering. left channel only"
      - edit: warblenet/data/ingest.py
      - assistant: "Taking the left channel now. Re-ingesting the donated set will take about forty minutes."
      - user: "while that goes, draft me two sentences for the lab newsletter about the project"
      - assistant: "How about: \"We are teaching a computer to recognise birds in thousands of hours of woodland sound. This spring it will help volunteers survey more sites than ever before.\""
      - user: "bit cheesy but it'll do"
      - assistant: "Meanwhile the ingest has finished: 6,204 files, none rejected."
  - id: owl-feedback
    turns:
      - user: "had the call with the trust. they're happy except that things which call once or twice and shut up, owls mostly, never make the list"
      - assistant: "That would be the repetition requirement in `predict.py`. I could exempt nocturnal species from it."
      - user: "no special cases, I'd be maintaining that list forever. loosen it for everyone: two hits in the same hour"
      - edit: warblenet/predict.py
      - assistant: "A species now counts as present after two hits in the same hour. The score cutoffs are untouched. Tawny owl appears at 14 more sites."
      - user: "any junk come back?"
      - assistant: "Six extra records over all sites look doubtful, mostly a coot near a road."
      - user: "can live with that"
      - assistant: "Committed, with the test fixture updated."
  - id: plot-for-slides
    turns:
      - user: "need a spectrogram figure for slides, something pretty with a blackbird in it"
      - assistant: "I picked a clean dawn clip from the training set and rendered it with the magma colour map."
      - edit: notebooks/figures.ipynb
      - user: "bigger fonts, no colourbar"
      - assistant: "Re-rendered and saved as `figures/blackbird.png`."
      - user: "and one with rain for contrast"
      - assistant: "Saved next to it as `figures/blackbird_rain.png`, on the same axes."
  - id: ringing-data
    turns:
      - user: "the ringing group sent recapture distances. our birds wander a lot further in a season than I assumed, so the radius for lumping locations together is too tight"
      - assistant: "I can change the clustering distance. Their table has a 95th percentile of 4.3 km and a maximum of 19."
      - user: "go with 5 km. the max is one lost chiffchaff"
      - edit: warblenet/data/make_splits.py
      - assistant: "That merges the groups down to 61. Shall I overwrite the existing file?"
      - user: "never overwrite, cut splits/v5.csv and make it the default"
      - edit: splits/v5.csv
      - assistant: "Recorders within 5 km of each other now fall on the same side, and `splits/v5.csv` is the default. The baseline will need rerunning."
      - user: "queue it for tonight, the cluster's rammed"
      - assistant: "Submitted with a start time of 22:00."
commits:
  - {id: c-onnx-opset, subject: "Export ONNX at opset 15 without the STFT", body: "The solar field units run an old onnxruntime that cannot be upgraded remotely and has no STFT operator. They compute the spectrogram in C and feed it to the network.", path: warblenet/export.py}
  - {id: c-speech-filter, subject: "Drop clips with human speech before publishing", body: "Landowners agreed to recorders on condition that no conversation leaves the lab. Silero VAD runs on every shared clip, and anything over 0.2 is withheld with 30 seconds either side.", path: warblenet/tools/publish.py}
  - {id: c-readme-badge, subject: "Fix the CI badge link", body: "It pointed at the workflow's old name.", path: README.md}
prompts:
  - text: "The frog model a student forked from our code scores 0.95 in cross-validation and then falls apart on ponds it hasn't heard. Looking at their folds, recorders from opposite banks of one lake show up in both train and test. I want to give them our way of dividing the data. How far apart do two locations have to be before we treat them as independent?"
    wants: [ringing-data, honest-split]
    must: [["5 km"]]
    stale: ["2 km"]
  - text: "Trying the new CQT features in features/cqt.py and the run dies after a few thousand steps: the loss is fine, fine, fine, then suddenly not a number, with no spike beforehand. It doesn't happen with precision=32 but that's twice as slow. Lowering the learning rate made no difference. Can you figure out what is going on in there?"
    wants: [nan-loss]
    must: [["float32", "underflows", "1e-5", "log of zero"]]
  - text: "After self-supervised pretraining the embeddings put willow tit and marsh tit right on top of each other, and goldcrest with firecrest, although the supervised baseline separates them well. The contrastive views in ssl/views.py were lifted from a music repo and transpose by up to a third and sometimes flip the time axis. Could that be it, and what should they be?"
    wants: [augment-limits]
    must: [["half a semitone", "0.5 semitones"]]
  - text: "Jobs are crashing with OSError: [Errno 122] Disk quota exceeded. du says the distillation runs are the culprit: distill.py has its own training loop and writes a full student and teacher snapshot after each epoch, and nothing ever removes them. Make it hold on to the same things the main trainer does and get rid of the rest."
    wants: [scratch-quota]
    must: [["best 2 by macro mAP"], ["last.ckpt"]]
  - text: "The live dashboard announces a new species the instant a single window fires, so the reserve's screen showed a crane yesterday when a trailer reversed past. The batch lists for the same audio don't include it. stream.py should need the same amount of repeated evidence as the batch path does before it shows anything to visitors."
    wants: [owl-feedback, survey-detections]
    must: [["two hits in the same hour"]]
    stale: ["three windows", "ten minutes"]
  - text: "Files sent through the web demo get much worse predictions than the same files run through our pipeline, above all for the tiny high-pitched species, and stereo ones sound oddly hollow when I play back what the model received. demo/app.py just calls librosa.load(path, sr=16000, mono=True). What should it be doing to match training?"
    wants: [monday-mixed-bag]
    must: [["32 kHz"], ["left channel"]]
  - text: "Flashed the new model on a field unit and it refuses to start: onnxruntime throws INVALID_GRAPH and says the model's version is newer than it supports. I exported from my convnext branch with a plain torch.onnx.export call on the whole module, waveform in, and it loads fine on my laptop. What do those boxes need?"
    wants: [c-onnx-opset]
    must: [["opset 15"]]
  - {text: "corncrake shows no validation score, can we move a few of its clips into val?", wants: [honest-split], must: [["fewer than 3 groups", "the leak again", "entirely into train"]], fine: [ringing-data]}
  - {text: "methods section: how were the per-species cutoffs picked?", wants: [survey-detections], must: [["92% precision"]], fine: [owl-feedback]}
  - {text: "how do I stop the cleanup from eating the run we used in the paper", wants: [scratch-quota], must: [["PINNED"]]}
  - {text: "switch everything to bf16?", wants: [nan-loss], must: [["V100"]]}
  - {text: "add background noise to the distillation inputs, at the usual levels", wants: [augment-limits], must: [["3 to 18 dB"]]}
  - {text: "filter out birds that don't occur in the region from the site lists", wants: [survey-detections], must: [["needs_review.csv", "vagrants"]], fine: [owl-feedback]}
  - {text: "put together 500 example clips for the public workshop download. anything we have to screen for?", wants: [c-speech-filter], must: [["human speech", "Silero VAD", "no conversation"]]}
  - {text: "add type hints to make_splits.py", wants: [], fine: []}
  - {text: "log gpu memory to wandb alongside the loss", wants: [], fine: []}
  - {text: "predict.py --help crashes with a ValueError about an unsupported format character", wants: [], fine: []}
  - {text: "put the latin name next to the english one in the species list", wants: [], fine: []}
  - {text: "loading a checkpoint from a compiled model complains about _orig_mod. prefixes in the keys", wants: [], fine: []}
  - {text: "draw the recorder sites on a folium map with a popup for hours recorded", wants: [], fine: []}
  - {text: "mel.py has two functions called hz_to_mel, delete the unused one", wants: [], fine: []}
  - {text: "make slurm email me when a job fails", wants: [], fine: []}
  - {text: "write a unit test that BalancedSampler has the right length on each rank", wants: [], fine: [sampler-chat]}
  - text: "Two-node training never gets to the first step. Both nodes print 'initializing distributed' and sit there until NCCL times out half an hour later. Single node with four GPUs is fine. The admins renamed the network interfaces during last week's maintenance, so have a look at what scripts/train.sbatch exports."
    wants: []
    fine: []
  - text: "Ingest falls over on the latest batch of SD cards because they were copied on a Mac and every folder is full of ._ files with a .WAV extension that are 4 KB long. soundfile raises 'Format not recognised' and the whole job stops. Skip hidden files and print a count of what was skipped at the end."
    wants: []
    fine: []
  - text: "In the labelling tool the playback cursor drifts away from the spectrogram when the browser is zoomed, so volunteers draw their boxes slightly to the left of the call they're hearing. At 100% it lines up. It's the canvas code in tools/labeller/static/player.js, probably something about devicePixelRatio."
    wants: []
    fine: []
  - text: "The per-species table in the HTML eval report sorts its numbers as strings, so 9 clips comes after 1200, and clicking the precision header a second time doesn't reverse the order. It would also be nice if the header stayed visible while scrolling, since there are over two hundred rows."
    wants: []
    fine: []
  - {text: "the augment tests leave wav files in the repo root, use tmp_path", wants: [], fine: []}
  - {text: "print total hours of audio per habitat type as a table for the grant report", wants: [], fine: []}
  - {text: "is it done yet", wants: [], fine: []}
  - {text: "kill that and start over with the small config", wants: [], fine: []}
  - {text: "hm, that number looks too good", wants: [], fine: []}
  - {text: "fewer comments please, the code is obvious", wants: [], fine: []}
  - {text: "ok do both and tell me which wins", wants: [], fine: []}
  - {text: "paste the last 30 lines of the log", wants: [], fine: []}
  - {text: "sorry, wrong terminal", wants: [], fine: []}
