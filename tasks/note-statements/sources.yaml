# Where the notes come from. Each folder is looked for in $BIOMTDNN_DATA before its address is tried.
sources:
- folder: aci_bench
  url: https://raw.githubusercontent.com/wyim/aci-bench/b909b2bb9cf1d19de08df15cddde7bd0179665e4/data/challenge_data
  checksums:
    clinicalnlp_taskB_test1.csv: 5cc4008e68545f84913744a8e493a58bdf17ba7e1b7a0be46d6943d6bfca9471
    clinicalnlp_taskC_test2.csv: 599e3330a14e25a0e056aee1365ffac7ebe50058f15821eae42a5513c2bb5a4f
    train.csv: 6c778d4ac5e6cc6f1964786f9286e8d765c210f22ed6b57f83aff8497409cea4
    valid.csv: 6629e89e3fb409d2b3eceab60dc7b32fe1d3fb8d4e07795039284965522aa4d0
- folder: mts_dialog
  url: https://raw.githubusercontent.com/abachaa/MTS-Dialog/3ff0801933608d6f570468c13125125fb5cabdea/Correlation-Study
  checksums:
    MTS-Dialog-Automatic-Summaries-ValidationSet.csv: 0ee4261f33f7001643cfb88779bf2af49a6e1829e70460bb9b67917d48276f2d
    MTS-Dialog-Manual-Scores4CorrelationStudy.csv: 48344ac1ea8a8c8dc6286cebc59b734bbe29d821e32bd3cfefb4c72f0b70088d
- folder: mts_dialog
  url: https://raw.githubusercontent.com/abachaa/MTS-Dialog/3ff0801933608d6f570468c13125125fb5cabdea/Main-Dataset
  checksums:
    MTS-Dialog-TestSet-1-MEDIQA-Chat-2023.csv: b4d38dd2c99b2e9860099abcf653f1e0f3e9b69f9fcc45be2a2699b37a4d2f37
    MTS-Dialog-TestSet-2-MEDIQA-Sum-2023.csv: 226644466ed3af82382b327a3e684aab70aa605b96cfd93b04f584f1826ab1a6
    MTS-Dialog-TrainingSet.csv: 65a28681dd59fc159681ea026e44610f2af7bc64a0e7f892d763eb03d9f503dc
- folder: medec
  url: https://raw.githubusercontent.com/abachaa/MEDEC/70268d24e3ce0cd6d0e099ff7bfd4966f2bbcc28/MEDEC-MS
  checksums:
    MEDEC-MS-ValidationSet-with-GroundTruth-and-ErrorType.csv: 7571aec311e2fb88d9084082af2323aa579d102e1d5e1a06faf930fe4fd3977d
- folder: primock57/notes
  url: https://raw.githubusercontent.com/babylonhealth/primock57/cd2ac707ad03cb4d2531f4ec6b90c659bf4357c5/notes
  checksums:
    day1_consultation01.json: ebab4d30f5b31f5a68261840c39461a52a8eeeec55fd7312dbb18ff51e223c33
    day1_consultation02.json: 074cb1826b76feeb9f632ef1e4667704ce89d73c01ce1677686b2c81cd61cfc5
    day1_consultation03.json: 06dcd4e4357cd79472bc59b022406a68975b800cba53274192d0eeefec0493ed
    day1_consultation04.json: 2ebdf203b92f6e7d4f629a080bf906489b39327e9f50763bcd62cb7c69685c6a
    day1_consultation05.json: 98391332e8a768a03a522f54bad29c6eda797ece4d536dd699ef8dd3c1a39575
    day1_consultation06.json: 1899806079f35a28e593f7198c0bff7d2a49b687016ed03fa6419d24f667c913
    day1_consultation07.json: d53dbcb12a1e77dd32ddbb6043441bb0d7a620f4227f70183519e1f360ab0e71
    day1_consultation08.json: 7bed5f58675f0863426a58eed14f6c199c4043ddd7a1cb7493887702c72ef5b6
    day1_consultation09.json: 62f1d7ff8a1909002c40c14a19598a1231e2a38cd5433ebf54fb1e001e668cc5
    day1_consultation10.json: 5f83eb6bd11de41e31f08c941044d2e5da255d01815cd64c742c470efedde471
    day1_consultation11.json: 3b217614080a07faa10819ac935794ed9f31420bc5b1fe1dfa60b7611b98e52a
    day1_consultation12.json: 13819776f10607e86673fa522a8834ad1671373854fc3e58a6c49c7587293468
    day1_consultation13.json: 2486a554a7533abe7df4ab39751475a6b43d206a0dfae947a259a5a5ceafaf39
    day1_consultation14.json: 9be1382db6332fa1d9ea17c98f372685344f65d0f5fbcc091ea6e0e54e41af80
    day1_consultation15.json: a206a03a6d0d328a37b081843dc84aa9de945fb1d3d9a57cfdb96563a7c7c894
    day2_consultation01.json: 03ab8e3860937cd3b185fdae173b21603e9ddfabcafb3eb573147766a1053f9a
    day2_consultation02.json: d6f2876af9113a0d75a1c25cca073530f8267679b5fb6ba8f273824c99a4c542
    day2_consultation03.json: 561a769075241d210b17f65089ef951ea8199aac2f64efe2d9488f19f5aaeab4
    day2_consultation04.json: a20a57a21a93e970911168c0d709b20bcdae6dcd28bab02daf8adc12fc260fcf
    day2_consultation05.json: d6e866cb97f69db7504dfebe1c898d4291dab8bbca909e3ad21f2900b6237a63
    day2_consultation06.json: 6a431e2c388c921e7d956a6e931d2aa8508f25e33e19cb3b19b0fa81c5480ec2
    day2_consultation07.json: 3a567e8a7e743a18ce07e98051a36fd6ea86ff489380a2fd87c93fa07194db1b
    day2_consultation08.json: 67c2661b01447f0f4be9d7ba3e5d30d790c79b3efa45a7e1ed185caa438c2233
    day2_consultation09.json: c8d2084da911ad35df556b0f40a1dff13ac45b844fc7252cba595f9b685b796e
    day2_consultation10.json: 61b21d470b6689f1868b20b3bcebacc1ef319f94384dcedd72ed0512412a97b0
    day3_consultation01.json: e9489bb8e0b3a4a393b6f24e9f879ce0636410e66f09573c3dd621be74bc2716
    day3_consultation02.json: 3916ce798884693f3e11427a792dee26a3f959a1098ba1ddf61793c6dec387be
    day3_consultation03.json: 67ae0d7b5e7dc95028079c01b5bdaba4d36dec4e25e3b71f30c4ce732ce44ff4
    day3_consultation04.json: 07571844a8d06e9382c83d048a209499c9fc9dcd1bb427295ae7c55a63e188bf
    day3_consultation05.json: c5ccb7fcaa3d8d6e6b17544e41b0e3f22707d1bb0ad699cbef8e374c0e59b329
    day3_consultation06.json: 9025f23a08549a6bb810018a4106875fa1ff42c97b498373f29b26cb5ed33e1b
    day3_consultation07.json: 8bf431ec0e20b46f49504655453e7838b73eebc0cf746158544fa937d302ee5d
    day3_consultation08.json: 052e9db928bebb49c6fc409848d8ed22d15b4a38ff81760831d17cdf3a28a704
    day3_consultation09.json: fa396cf3bf462facb28572f353ddd68719b8b32687f6aa68e5bd80662d4993b2
    day3_consultation10.json: 68bd2be46486ac8364a535bf2baf4375d140841644008132617d19157001b139
    day4_consultation01.json: f1e6e88cdeb8895216de2c39526316760a403320471b1a5ae3d79146c046e893
    day4_consultation02.json: 69e2cdf9bca99f43a1274baffc7f2410f13a9d0cad6609f1efe71cc77a222d11
    day4_consultation03.json: 8a2d1e796efb10f2874364ee04b1220b039b03a338e1b169438970d2daf8d966
    day4_consultation04.json: 073ef81a95db1c5e5913ac99c676f25b727a6f0a76db30b5dfe8724fddf6c52b
    day4_consultation05.json: f33329b0af18af5a185a77d39367997a5e8299249a0eea45807aba57648f8b22
    day4_consultation06.json: 68cf86f1822840cf64ed5d68a593de97a3119bb777572f581a4d6b1f38d48458
    day4_consultation07.json: b68b85336148014955dfe5238700db95ad1733af61b3a7712ad933e19995c16e
    day4_consultation08.json: 75d466db81668ee63b52e71a2a61194e3d77042436ce2bd7a5bfe843b6e50036
    day4_consultation09.json: ffe71c0a4915d82b9c3ded36b61ef584068463d865dc05fbdb6451991c9fe318
    day4_consultation10.json: 2ad13968d6ab5edcef74a4073a2a7b8e8bf5379b486c5c1e8fdd6e783c45f800
- folder: aci_bench_generated
  url: https://raw.githubusercontent.com/wyim/aci-bench/b909b2bb9cf1d19de08df15cddde7bd0179665e4/baselines/predictions
  # These files have no checksums here, since each labelled note has its own.
  published_as:
    test1_bart_full.csv: BART_large_clinicalnlp_taskB_test1_full.csv
    test1_bart_samsum_division.csv: bart-large-xsum-samsum_clinicalnlp_taskB_test1_division_combined.csv
    test1_bart_samsum_full.csv: bart-large-xsum-samsum_clinicalnlp_taskB_test1_full.csv
    test1_biobart_division.csv: BioBART_clinicalnlp_taskB_test1_division_combined.csv
    test1_biobart_full.csv: BioBART_clinicalnlp_taskB_test1_full.csv
    test1_chatgpt.csv: test1ChatGPT_.csv
    test1_davinci002.csv: test1Text-Davinci-002_.csv
    test1_davinci003.csv: test1Text-Davinci-003_.csv
    test1_gpt4.csv: test1GPT-4_.csv
    test2_bart_division.csv: BART_large_clinicalnlp_taskC_test2_division_combined.csv
    test2_bart_full.csv: BART_large_clinicalnlp_taskC_test2_full.csv
    test2_bart_samsum_division.csv: bart-large-xsum-samsum_clinicalnlp_taskC_test2_division_combined.csv
    test2_bart_samsum_full.csv: bart-large-xsum-samsum_clinicalnlp_taskC_test2_full.csv
    test2_biobart_division.csv: BioBART_clinicalnlp_taskC_test2_division_combined.csv
    test2_biobart_full.csv: BioBART_clinicalnlp_taskC_test2_full.csv
    test2_chatgpt.csv: test2ChatGPT_.csv
    test2_davinci002.csv: test2Text-Davinci-002_.csv
    test2_davinci003.csv: test2Text-Davinci-003_.csv
    test2_gpt4.csv: test2GPT-4_.csv
