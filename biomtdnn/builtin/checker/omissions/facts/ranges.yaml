# Adult reference ranges. No clinician has reviewed them; docs/knowledge/facts.md gives the sources.
#
# names    Names of one or two characters (less a +) match as written, longer ones in any case.
# units    unit: [factor to the first unit, least, most]. A value without a unit is read in every unit whose
#          least and most hold it. A unit with only a factor has to be written.
# rare_units  Like units, but each has to be written, and is taken for a slip outside its least and most.
# zero     What is subtracted from a value in this unit before the factor.
# whole    Units whose values are whole numbers.
# span     Plausible values. This and the limits are in the first unit.
# low      [limit, meanings...]: low below the limit.
# normal   [least, most, meanings...]. The meaning is "normal NAME" unless others are given.
# high     [limit, meanings...]: high from the limit. What lies between the levels is a grey zone.
# vital    Not measured in a specimen, so a mention of urine or CSF does not hide it.
# second   The limits of the number after the slash.
measures:
  temperature:
    names: [temperature, temp, T, Tmax, T max, Tm, Tc, fever, fevers, febrile, hypothermic]
    units: {C: [1, 24, 44], F: [0.5555556, 75, 111]}
    zero: {F: 32}
    vital: true
    span: [13, 46]
    low: [35, low temperature, hypothermia, hypothermic]
    normal: [36, 37.5, normal temperature, no fever]
    high: [38, fever, high temperature, febrile]
  heart rate:
    names: [heart rate, heart rates, HR, HRs, pulse, pulse rate, ventricular rate, tachycardic, bradycardic]
    units: {/min: [1, 15, 300]}
    whole: [/min]
    vital: true
    span: [15, 300]
    low: [60, slow heart rate, bradycardia, bradycardic]
    normal: [60, 100]
    high: [101, fast heart rate, tachycardia, tachycardic]
  blood pressure:
    names: [blood pressure, blood pressures, BP, bp, BPs, NIBP, SBP, SBPs, systolic BP,
            systolic blood pressure, hypotensive, hypertensive]
    units: {mmHg: [1, 40, 300]}
    whole: [mmHg]
    vital: true
    span: [40, 300]
    low: [90, low blood pressure, hypotension, hypotensive]
    normal: [100, 129]
    high: [140, high blood pressure, hypertension, hypertensive]
    second: {span: [15, 200], normal: [60, 84], high: [90]}
  mean arterial pressure:
    names: [mean arterial pressure, MAP, MAPs]
    units: {mmHg: [1, 30, 200]}
    vital: true
    span: [30, 200]
    low: [65, low blood pressure, hypotension, hypotensive]
    normal: [70, 100, normal blood pressure]
    high: [110, high blood pressure, hypertension, hypertensive]
  respiratory rate:
    names: [respiratory rate, resp rate, respirations, RR, tachypneic]
    units: {/min: [1, 4, 70]}
    whole: [/min]
    vital: true
    span: [2, 70]
    low: [10, slow breathing, bradypnea, bradypneic]
    normal: [12, 20]
    high: [22, fast breathing, tachypnea, tachypneic]
  oxygen saturation:
    names: [oxygen saturation, O2 saturation, saturation, saturations, saturating, SpO2, SaO2, O2 sat,
            O2 sats, O2sat, sat, sats, satting, pulse ox, pulse oximetry, desaturated, desatted]
    units: {"%": [1, 50, 100]}
    vital: true
    span: [40, 100]
    low: [90, low oxygen saturation, hypoxemia, hypoxia, hypoxic]
    normal: [95, 100]
  body mass index:
    names: [body mass index, BMI]
    units: {kg/m2: [1, 9, 100]}
    vital: true
    span: [9, 100]
    low: [18.5, low body mass index, underweight]
    normal: [18.5, 24.9, normal body mass index, normal weight]
    high: [30, high body mass index, obesity, obese]
  ejection fraction:
    names: [ejection fraction, EF, LVEF]
    units: {"%": [1, 5, 90]}
    vital: true
    span: [5, 90]
    low: [50, low ejection fraction, reduced ejection fraction, systolic dysfunction]
    normal: [55, 70, normal ejection fraction, preserved ejection fraction]
  Glasgow coma scale:
    names: [Glasgow coma scale, Glasgow coma scale score, Glasgow coma score, GCS, GCS score]
    units: {/15: [1, 3, 15]}
    whole: [/15]
    vital: true
    span: [3, 15]
    low: [14, reduced consciousness, low Glasgow coma scale]
    normal: [15, 15, normal consciousness, normal Glasgow coma scale]
  sodium:
    names: [sodium, Na, Na+, NA, na]
    units: {mmol/L: [1, 95, 200], mEq/L: [1]}
    span: [95, 200]
    low: [135, low sodium, hyponatremia, hyponatremic]
    normal: [135, 145]
    high: [146, high sodium, hypernatremia, hypernatremic]
  potassium:
    names: [potassium, K, K+]
    units: {mmol/L: [1, 1.2, 9.9], mEq/L: [1]}
    span: [1.2, 11]
    low: [3.5, low potassium, hypokalemia, hypokalemic]
    normal: [3.5, 5.0]
    high: [5.3, high potassium, hyperkalemia, hyperkalemic]
  chloride:
    names: [chloride, Cl, CL]
    units: {mmol/L: [1, 55, 150], mEq/L: [1]}
    span: [55, 150]
    low: [95, low chloride, hypochloremia]
    normal: [98, 106]
    high: [110, high chloride, hyperchloremia]
  bicarbonate:
    names: [bicarbonate, bicarb, HCO3]
    units: {mmol/L: [1, 3, 49], mEq/L: [1]}
    span: [2, 60]
    low: [21, low bicarbonate]
    normal: [22, 28]
    high: [31, high bicarbonate]
  blood urea nitrogen:
    names: [blood urea nitrogen, urea nitrogen, BUN]
    units: {mg/dL: [1, 2, 250], mmol/L: [2.8]}
    span: [1, 300]
    low: [6, low blood urea nitrogen]
    normal: [8, 20]
    high: [25, high blood urea nitrogen, azotemia]
  creatinine:
    names: [creatinine, creat, Cr, CR, cr, SCr]
    units: {mg/dL: [1, 0.2, 25], umol/L: [0.01131, 25, 2200]}
    span: [0.2, 30]
    normal: [0.6, 1.1]
    high: [1.5, high creatinine, impaired kidney function]
  glomerular filtration rate:
    names: [glomerular filtration rate, eGFR, GFR]
    units: {mL/min: [1, 2, 160]}
    span: [2, 160]
    low: [60, low glomerular filtration rate, impaired kidney function]
    normal: [90, 130]
  glucose:
    names: [glucose, blood sugar, blood sugars, glu, gluc, BG, FSBG, fingerstick]
    units: {mg/dL: [1, 10, 2000], mmol/L: [18.02, 1, 35]}
    span: [10, 2500]
    low: [70, low glucose, low blood sugar, hypoglycemia, hypoglycemic]
    normal: [70, 110, normal glucose, normal blood sugar]
    high: [180, high glucose, high blood sugar, hyperglycemia, hyperglycemic]
  hemoglobin A1c:
    names: [hemoglobin A1c, haemoglobin A1c, A1c, HbA1c, Hb A1c, HgbA1c, Hgb A1c]
    units: {"%": [1, 3, 20]}
    span: [3, 20]
    normal: [4, 5.6]
    high: [6.5, high hemoglobin A1c, high blood sugar, hyperglycemia]
  calcium:
    names: [calcium, Ca]
    units: {mg/dL: [1, 5.7, 22], mmol/L: [4.008, 1.5, 4.2]}
    rare_units: {mEq/L: [2.004, 3, 7]}
    span: [3, 25]
    low: [8.4, low calcium, hypocalcemia, hypocalcemic]
    normal: [8.6, 10.2]
    high: [10.6, high calcium, hypercalcemia, hypercalcemic]
  magnesium:
    names: [magnesium, Mg, mag]
    units: {mg/dL: [1, 0.4, 12], mEq/L: [1.215, 0.4, 10], mmol/L: [2.431, 0.2, 1.3]}
    span: [0.3, 15]
    low: [1.5, low magnesium, hypomagnesemia]
    normal: [1.7, 2.5]
    high: [2.8, high magnesium, hypermagnesemia]
  phosphate:
    names: [phosphate, phosphorus, phos, PO4]
    units: {mg/dL: [1, 0.5, 18], mmol/L: [3.097, 0.2, 2.4]}
    span: [0.3, 25]
    low: [2.5, low phosphate, hypophosphatemia]
    normal: [2.7, 4.5]
    high: [5, high phosphate, hyperphosphatemia]
  white blood cell count:
    names: [white blood cell count, white cell count, white count, WBC, WBCs, WBC count, WCC, leukocytosis]
    units: {10^9/L: [1, 0.1, 500], /uL: [0.001, 100, 500000]}
    span: [0.05, 800]
    low: [3.5, low white blood cell count, leukopenia, leukopenic]
    normal: [4.5, 10.5]
    high: [12, high white blood cell count, leukocytosis]
  neutrophil count:
    names: [neutrophil count, absolute neutrophil count, ANC]
    units: {10^9/L: [1, 0, 50], /uL: [0.001, 0, 50000]}
    span: [0, 100]
    low: [1.5, low neutrophil count, neutropenia, neutropenic]
    normal: [2, 7]
    high: [8.5, high neutrophil count, neutrophilia]
  hemoglobin:
    names: [hemoglobin, haemoglobin, Hgb, Hb, HB]
    units: {g/dL: [1, 2.5, 24], g/L: [0.1, 25, 240]}
    span: [2, 25]
    low: [11.5, low hemoglobin, anemia, anemic]
    normal: [13.5, 16]
    high: [18.5, high hemoglobin, polycythemia]
  hematocrit:
    names: [hematocrit, haematocrit, Hct]
    units: {"%": [1, 8, 75], L/L: [100, 0.08, 0.75]}
    span: [8, 75]
    low: [35, low hematocrit, anemia, anemic]
    normal: [40, 47]
    high: [55, high hematocrit, polycythemia]
  platelet count:
    names: [platelet count, platelets, platelet, plt, plts]
    units: {10^9/L: [1, 1, 2500], /uL: [0.001, 1000, 2500000]}
    span: [1, 3000]
    low: [130, low platelet count, thrombocytopenia, thrombocytopenic]
    normal: [150, 400]
    high: [451, high platelet count, thrombocytosis]
  mean corpuscular volume:
    names: [mean corpuscular volume, MCV]
    units: {fL: [1, 45, 150]}
    span: [45, 150]
    low: [80, low mean corpuscular volume, microcytosis, microcytic]
    normal: [80, 98]
    high: [101, high mean corpuscular volume, macrocytosis, macrocytic]
  INR:
    names: [INR]
    units: {ratio: [1, 0.7, 20]}
    span: [0.7, 20]
    normal: [0.8, 1.2]
    high: [1.5, high INR, prolonged clotting time]
  lactate:
    names: [lactate, lactic acid]
    units: {mmol/L: [1, 0.2, 30], mg/dL: [0.111, 10, 270]}
    rare_units: {mEq/L: [1, 0.2, 30]}
    span: [0.2, 35]
    normal: [0.4, 1.9]
    high: [2.3, high lactate, hyperlactatemia]
  pH:
    names: [pH, PH, ph]
    units: {pH units: [1, 6.7, 7.8]}
    span: [6.5, 7.9]
    low: [7.32, low pH, acidemia, acidosis]
    normal: [7.35, 7.45]
    high: [7.46, high pH, alkalemia, alkalosis]
  carbon dioxide pressure:
    names: [carbon dioxide pressure, pCO2, PaCO2]
    units: {mmHg: [1, 10, 160], kPa: [7.5, 2, 16]}
    span: [8, 200]
    low: [34, low carbon dioxide pressure, hypocapnia]
    normal: [35, 45]
    high: [52, high carbon dioxide pressure, hypercapnia, hypercarbia]
  oxygen pressure:
    names: [oxygen pressure, pO2, PaO2]
    units: {mmHg: [1, 25, 650], kPa: [7.5, 4, 40]}
    span: [20, 650]
    low: [60, low oxygen pressure, hypoxemia, hypoxemic]
    normal: [80, 100]
  AST:
    names: [AST, aspartate aminotransferase, SGOT]
    units: {U/L: [1, 3, 30000]}
    span: [3, 30000]
    normal: [8, 35]
    high: [60, high AST, elevated liver enzymes, transaminitis]
  ALT:
    names: [ALT, alanine aminotransferase, SGPT]
    units: {U/L: [1, 3, 30000]}
    span: [3, 30000]
    normal: [7, 35]
    high: [65, high ALT, elevated liver enzymes, transaminitis]
  alkaline phosphatase:
    names: [alkaline phosphatase, alk phos, alkphos, ALP]
    units: {U/L: [1, 10, 5000]}
    span: [10, 5000]
    normal: [40, 115]
    high: [150, high alkaline phosphatase]
  bilirubin:
    names: [bilirubin, bili, Tbili, T bili]
    units: {mg/dL: [1, 0.1, 60], umol/L: [0.05848, 3, 1000]}
    whole: [umol/L]
    span: [0.1, 70]
    normal: [0.1, 1.0]
    high: [1.6, high bilirubin, hyperbilirubinemia]
  albumin:
    names: [albumin, alb]
    units: {g/dL: [1, 0.8, 4.9], g/L: [0.1, 13, 49]}
    span: [0.8, 6.5]
    low: [3.3, low albumin, hypoalbuminemia]
    normal: [3.5, 5.0]
  lipase:
    names: [lipase]
    units: {U/L: [1, 3, 50000]}
    span: [3, 50000]
    normal: [10, 60]
    high: [300, high lipase]
  creatine kinase:
    names: [creatine kinase, CK, CPK]
    units: {U/L: [1, 10, 500000]}
    span: [10, 500000]
    normal: [40, 140]
    high: [400, high creatine kinase]
  BNP:
    names: [BNP]
    units: {pg/mL: [1, 2, 40000], ng/L: [1]}
    span: [2, 40000]
    normal: [2, 99]
    high: [400, high BNP]
  TSH:
    names: [TSH]
    units: {mIU/L: [1, 0, 500]}
    span: [0, 1000]
    low: [0.3, low TSH]
    normal: [0.5, 4.0]
    high: [5.5, high TSH]
  ferritin:
    names: [ferritin]
    units: {ng/mL: [1, 1, 100000], ug/L: [1]}
    span: [1, 200000]
    low: [15, low ferritin, iron deficiency]
    normal: [30, 150]
    high: [500, high ferritin, hyperferritinemia]
  C-reactive protein:
    names: [C-reactive protein, CRP]
    units: {mg/L: [1, 0, 700], mg/dL: [10, 0, 60]}
    span: [0, 700]
    normal: [0, 5]
    high: [11, high C-reactive protein, elevated inflammatory markers]
  sedimentation rate:
    names: [sedimentation rate, erythrocyte sedimentation rate, sed rate, ESR]
    units: {mm/h: [1, 0, 160]}
    span: [0, 160]
    normal: [0, 13]
    high: [40, high sedimentation rate, elevated inflammatory markers]
  LDL cholesterol:
    names: [LDL cholesterol, LDL, LDL-C]
    units: {mg/dL: [1, 15, 700], mmol/L: [38.67, 0.5, 14]}
    span: [10, 900]
    normal: [20, 99]
    high: [160, high LDL cholesterol, high cholesterol, hyperlipidemia]
  triglycerides:
    names: [triglycerides, triglyceride, trigs, TG]
    units: {mg/dL: [1, 25, 15000], mmol/L: [88.57, 0.3, 50]}
    span: [15, 15000]
    normal: [30, 149]
    high: [200, high triglycerides, hypertriglyceridemia]
  uric acid:
    names: [uric acid, urate]
    units: {mg/dL: [1, 1, 30], umol/L: [0.01681, 60, 1800]}
    span: [0.5, 40]
    normal: [3.5, 6]
    high: [8.1, high uric acid, hyperuricemia]
  anion gap:
    names: [anion gap, AG]
    units: {mmol/L: [1, 1, 55], mEq/L: [1]}
    span: [1, 55]
    normal: [6, 12]
    high: [17, high anion gap]
  troponin:
    names: [troponin, troponin I, troponin T, troponin-I, troponin-T, trop,
            trop I, trop T, TnI, TnT, cTnI, cTnT]
    units: {ng/mL: [1], ug/L: [1], ng/L: [0.001], pg/mL: [0.001]}
    span: [0, 500]
    normal: [0, 0.01]
    high: [0.1, high troponin, myocardial injury]

# Other ways to write a unit. Case and spaces do not count. Those under "" leave the unit open.
spellings:
  "": [°, º, degrees, deg]
  C: [°C, ºC, ℃, degrees C, deg C, Celsius, degrees Celsius]
  F: [°F, ºF, ℉, degrees F, deg F, Fahrenheit, degrees Fahrenheit]
  /min: [bpm, /minute, per minute, beats/min, beats/minute, beats per minute, breaths/min, breaths/minute,
         breaths per minute]
  mmHg: [mm Hg, torr]
  "%": [percent]
  kg/m2: [kg/m², kg/m^2]
  umol/L: [µmol/L, μmol/L, micromol/L]
  ug/L: [µg/L, μg/L, mcg/L]
  mL/min: [mL/min/1.73 m2, mL/min/1.73 m², mL/min/1.73]
  10^9/L: [k, K/uL, K/µL, K/μL, K/mcL, K/mm3, x 10^9/L, x 10 9/L, × 10^9/L, × 10⁹/L, x 10^3/uL, x 10^3/µL]
  /uL: [/µL, /μL, /mcL, /mm3, /mm³, cells/uL, cells/µL, cells/mm3, per microliter]
  U/L: [IU/L, units/L]
  mIU/L: [mU/L, uIU/mL, µIU/mL, μIU/mL, uU/mL]
  mm/h: [mm/hr, mm/hour]

# Regular expressions, each a list of alternatives, matched in any case.
words:
  # Between a name and its value.
  link: [is, was, were, are, has, had, been, of, at, now, today, still, only, just, level, levels, value,
         remains, remained, stable, steady, low, high, elevated, normal, markedly, mildly, critically,
         peaked, peak, nadir, measured, reading, averages, averaging, around, about, approximately, estimated,
         came back, 'on (?:admission|arrival|presentation|repeat)', 'this (?:morning|am)', overnight,
         in the, '(?:low|mid|high)-', mid]
  # Before "to" or "from". Without one of these two, the number is the size of a change.
  move: [rose, risen, rising, fell, fallen, falling, dropped, dropping, increased, decreased, improved,
         worsened, climbed, jumped, spiked, spiking, dipped, declined, trended, trending, corrected, bumped,
         up, down, back, then]
  # The words that may follow a value without a unit. Any other word might be a unit or a thing counted.
  follow: [and, but, or, with, without, w/, 'on', at, in, from, after, before, despite, during, since, for,
           while, when, which, that, so, then, 'off', upon, as, by, is, was, were, this, today, yesterday,
           overnight, now, last, earlier, prior, previously, initially, currently, throughout, again, up,
           down, due, s/p, c/w, consistent, concerning, suggesting, indicating, requiring, prompting,
           improving, noted, regular, irregular, irregularly, sinus, afib, RA, room air, NC, oral, orally,
           rectal, rectally, axillary, supine, sitting, standing, fasting, systolic, he, she, the,
           'over (?:the|\w{1,9} (?:hours|days|weeks|months))']
  # Just before a name: something else is measured, or the value is not the patient's own result.
  before: [vitamin, vit, 'ioni[sz]ed', free, direct, indirect, '(?:un)?conjugated', fetal, foetal, pro,
           venous, transferrin, iron, room, water, ambient, bath, set, baseline, diastolic, pulmonary, PA, RV,
           right ventricular, gastric, vaginal, stool, sweat, fluid, delta, fractional excretion of,
           mean airway, gave, give, received, receiving, takes, taking, started, start, IV, PO, dietary,
           reference, corpuscular, reticulocyte,
           '(?:drop|fall|rise|increase|decrease|decline|change|reduction) (?:in|of)(?: the| his| her)?']
  # Just after a value: a dose, a change, a goal, a ratio or another specimen.
  after: ['(?:was |were )?(?:given|administered|infus\w+)', IV, PO, drip, gtt, bolus, daily, BID, TID, drop,
          rise, increase, decrease, lower, higher, above, below,
          'or (?:more|less|higher|lower|above|below|greater)',
          '(?:is |was |as )?(?:the |a |his |her )?(?:goal|target)(?=\.|$)',
          '[,;(\[ ]*(?:95 ?% ?)?(?:CI|confidence)',
          '(?:in|on|from) (?:the )?(?:urine|urinalysis|UA|CSF|pleural|ascitic|drain|dialysate|fluid)']
  # These hide every later value in their clause.
  goal: ['(?<!at )(?<!within )(?<!above )(?<!below )goals?(?! of care)(?!s of care)', 'target(?:s|ing)?',
         hold, keep, maintain, titrate, 'aim(?:ing)?', if, unless, call for, threshold, defined as,
         normal range, reference range, hazard ratio, relative risk]
  # These hide every later laboratory value in their clause, unless it is said to be of blood.
  specimen: ['urine(?! output)', 'urinary(?! tract| retention)', urinalysis, UA, CSF, cerebrospinal,
             lumbar puncture, LP, 'pleural(?! effusion)', ascitic, peritoneal fluid, synovial, thoracentesis,
             paracentesis, arthrocentesis, aspirate, dialysate, VBG, 'venous (?:blood )?gas']
  blood: [serum, plasma, blood, arterial, ABG]
  # These hide the whole text.
  child: ['child(?![- ](?:Pugh|Turcotte|class|[ABC]\b))', 'infants?', 'newborns?', 'neonat\w+',
          'baby(?! aspirin| ASA)', 'toddlers?', boy, girl, 'teen(?:ager)?', adolescent, 'pa?ediatric',
          preemie, NICU, PICU, DOL, day of life, 'ex[- ]?\d\d[- ]?(?:weeker|weeks?|wk)',
          '\d{1,2}[- ]?(?:hour|day|week|wk|month|mo)s?[- ]old', '\d{1,2} ?(?:mo|m/o) (?:M|F|male|female)',
          '(?<![.,]\d)(?<!\d\.)(?:1[0-7]|\d)[- ]?(?:(?:year|yr)s?[- ]old|years of age|y/?o[MF]?|y\.o)',
          '(?<!\d\.)(?-i:(?:1[0-7]|\d) ?[MF])(?! (?:Foley|catheter|sheath|drain|tube))',
          '(?<!at )(?<!since )aged? (?:1[0-7]|\d)']
