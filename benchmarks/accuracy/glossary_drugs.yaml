# Which of the FDA's established pharmacologic classes bear out each class that the glossary gives a drug.
# A key lists glossary phrases, and its value is a regular expression, sought in the FDA's classes in any case.
# A phrase that is not here, such as "broad-spectrum antibiotic", has no counterpart and is not checked.
anticoagulant, blood thinner, anticoagulation, oral anticoagulant: anti-coagulant|factor xa|vitamin k antagonist|thrombin inhibitor|heparin$|heparin;
antiplatelet, blood thinner, platelet inhibitor: platelet
low molecular weight heparin: low molecular weight heparin
antifibrinolytic, bleeding control medication: antifibrinolytic
heparin reversal agent, anticoagulant reversal agent, blood thinner antidote: reversal agent
antidote: antidote|reversal agent|opioid antagonist|benzodiazepine antagonist
vitamin, vitamin supplement: vitamin
vitamin K: vitamin k
vitamin D: vitamin d
vitamin B12: vitamin b12
B vitamin: vitamin b
diuretic, water pill: diuretic|aldosterone antagonist|carbonic anhydrase
loop diuretic: loop diuretic
thiazide-type diuretic: thiazide
potassium-sparing diuretic: potassium-sparing|aldosterone antagonist
osmotic diuretic, osmotic agent: osmotic diuretic
carbonic anhydrase inhibitor: carbonic anhydrase
beta blocker: beta-adrenergic blocker
alpha blocker, urine flow medication: alpha-adrenergic blocker
ACE inhibitor: angiotensin converting
angiotensin receptor blocker: angiotensin 2 receptor blocker
calcium channel blocker: calcium channel blocker
blood pressure medication, antihypertensive: adrenergic blocker|angiotensin|calcium channel|thiazide|arteriolar vasodilator|central alpha-2
alpha-2 agonist: alpha-2 adrenergic agonist
vasodilator: vasodilator|dihydropyridine|phosphodiesterase 5
nitrate: nitrate
antianginal, angina medication: anti-anginal
antiarrhythmic, heart rhythm medication: antiarrhythmic
cardiac glycoside: cardiac glycoside
anticholinergic, antimuscarinic: anticholinergic|muscarinic antagonist
vasopressor, pressor, vasoconstrictor, blood vessel constrictor, blood pressure raising medication: catecholamine|alpha(-1)?.adrenergic agonist
inotrope, heart stimulant: beta-adrenergic agonist|phosphodiesterase 3
statin: hmg-coa
fibrate: peroxisome proliferator receptor alpha
cholesterol medication, lipid-lowering drug: hmg-coa|cholesterol absorption|pcsk9|peroxisome proliferator receptor alpha
pulmonary vasodilator, pulmonary hypertension medication: prostacyclin|endothelin receptor antagonist
PDE5 inhibitor: phosphodiesterase 5
antibiotic, antibacterial, topical antibiotic: antibacterial|antimicrobial|antimycobacterial|tetracycline
antimicrobial: antibacterial|antimicrobial|antimycobacterial|tetracycline|antifungal
penicillin antibiotic: penicillin
cephalosporin: cephalosporin
carbapenem: penem
fluoroquinolone: quinolone
macrolide: macrolide
aminoglycoside: aminoglycoside
sulfa drug: sulfonamide
tuberculosis medication: antimycobacterial
antifungal, fungal infection medication: antifungal
antiviral, viral infection medication: virus|antiviral|neuraminidase|protease inhibitor
flu medication: neuraminidase|endonuclease
HIV medication, antiretroviral: immunodeficiency virus|protease inhibitor
antiparasitic, parasite medication: antiparasitic|antihelminthic|pediculicide|pyrethroid
antirheumatic drug: antirheumatic
antimalarial: antimalarial
opioid, narcotic, long-acting opioid: opioid agonist
opioid antagonist, opioid blocker, opioid reversal agent: opioid antagonist
NSAID, anti-inflammatory painkiller: nonsteroidal anti-inflammatory
pain medication, analgesic, painkiller: opioid agonist|nonsteroidal anti-inflammatory|analgesic
headache medication, migraine medication: serotonin-1b
anticonvulsant, seizure medication, antiepileptic: anti-epileptic
muscle relaxant, muscle relaxer: muscle relaxant|neuromuscular blocker
paralytic, neuromuscular blocker: neuromuscular blocker
local anesthetic, numbing medication: local anesthetic
anesthetic, general anesthetic: general anesthetic
sedative, sedation: benzodiazepine$|barbiturate|general anesthetic|central alpha-2
benzodiazepine, anti-anxiety medication: benzodiazepine$
benzodiazepine reversal agent: benzodiazepine antagonist
hypnotic, sleep medication, sleeping pill: aminobutyric acid-ergic agonist|melatonin receptor|orexin
SSRI: ^serotonin reuptake
tricyclic antidepressant: tricyclic
antidepressant: reuptake inhibitor|antidepressant|aminoketone
antipsychotic, neuroleptic: antipsychotic|phenothiazine
mood stabilizer: mood stabilizer
stimulant, stimulant medication: stimulant|sympathomimetic
dementia medication, memory medication: cholinesterase inhibitor|aspartate receptor antagonist
cholinesterase inhibitor, cholinergic drug: cholinesterase inhibitor
dopaminergic drug, antiparkinsonian drug: dopamine agonist|aromatic amino acid|methyltransferase|monoamine oxidase
beta agonist: beta2-adrenergic agonist
bronchodilator, inhaled steroid and bronchodilator: beta2-adrenergic agonist|anticholinergic|methylxanthine
methylxanthine: methylxanthine
steroid, corticosteroid, inhaled steroid: corticosteroid
anti-inflammatory: corticosteroid|anti-inflammatory|aminosalicylate
aminosalicylate: aminosalicylate
leukotriene blocker: leukotriene
antitussive, cough suppressant: antitussive
mucolytic and antidote: mucolytic
antihistamine, allergy medication: histamine-1|antihistamine
proton pump inhibitor: proton pump
H2 blocker: histamine-2
stomach acid reducer, acid suppression: proton pump|histamine-2
antiemetic, nausea medication: antiemetic|serotonin-3|neurokinin-1|dopamine-2|phenothiazine
laxative, osmotic laxative: laxative
antidiarrheal, diarrhea medication: antidiarrheal
bile acid, bile acid medication: bile acid
somatostatin analog: somatostatin
vasopressin analog: vasopressin
insulin, insulin therapy, long-acting insulin, rapid-acting insulin: insulin
sulfonylurea: sulfonylurea
SGLT2 inhibitor: sodium-glucose
GLP-1 agonist: glp-1
diabetes medication, blood sugar medication, oral hypoglycemic, glucose-lowering drug: insulin|biguanide|thiazolidinedione|dipeptidyl|glinide|sulfonylurea|sodium-glucose|glp-1
thyroid hormone, thyroid replacement: thyroxine|triiodothyronine
antithyroid drug: thyroid hormone synthesis
bisphosphonate: bisphosphonate
estrogen: ^estrogen
progestin: progestin
oxytocin, uterine stimulant: oxytocic
5-alpha reductase inhibitor: 5-alpha reductase
bladder relaxant: muscarinic antagonist|beta3
phosphate binder, phosphate-lowering drug: phosphate binder
calcimimetic: calcium-sensing
uric acid lowering drug, urate-lowering therapy: xanthine oxidase|uric acid
immunosuppressant, immunosuppression, immune-suppressing drug: immunosuppressant|necrosis factor blocker|interleukin.*antagonist|cd20
antimetabolite: antimetabolite|metabolic inhibitor
TNF inhibitor: necrosis factor blocker
monoclonal antibody: antibody
chemotherapy, chemotherapy drug, cytotoxic drug: platinum|microtubule|topoisomerase|metabolic inhibitor|antimetabolite|vinca|alkylating
alkylating agent: alkylating
checkpoint inhibitor, cancer immunotherapy: programmed death|ctla-4
targeted cancer drug, targeted therapy: her2|kinase inhibitor|proteasome|growth factor receptor
blood vessel growth inhibitor: endothelial growth factor
anti-estrogen: estrogen agonist/antagonist|aromatase
hormone blocker: gonadotropin|androgen receptor|17a1|5-alpha reductase
growth factor, white cell booster: leukocyte growth factor
red cell booster, anemia medication: erythropoiesis
eye pressure medication, glaucoma medication: prostaglandin analog|carbonic anhydrase|adrenergic
iron supplement, iron replacement: iron replacement
potassium supplement: potassium salt
