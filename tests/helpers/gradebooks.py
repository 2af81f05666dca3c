"""Made-up gradebook exports."""

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW0 (5500),HW1 (5501),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Doe, Jane",4821,0012,jdoe,A,4.00,,80
"Doe, Jane",4822,0013,jdoe2,A,4.00,3.00,80
=Roe(),4823,0014,roe,A,4.00,,80
"Poe, Ex",4824,0015,poe,A,4.00,EX,80
"Moe, Pdf",4825,0016,moe,A,4.00,6.00,80
"Noe, Show",4826,0017,noe,A,4.00,7.00,80
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 7731,José O'Neil,jo@example.org,Submitted,,100.00,Yes,"Monday, 1 March 2027, 6:02 PM",-,Well done
Participant 7732,Al Roe,al@example.org,No submission,50.00,100.00,Yes,-,-,
"""
MOODLE_GROUPS = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission),Last modified (grade)
Participant 11,Ann Lee,Submitted for grading,Group 1,,10.00,"Monday, 1 March 2027, 6:02 PM",-
Participant 12,Bo Roe,Submitted for grading,Group 2,,10.00,"Sunday, 7 March 2027, 8:00 AM",-
Participant 13,Cy Poe,Submitted for grading,Group 1,,10.00,"Monday, 1 March 2027, 6:02 PM",-
Participant 14,Di Moe,No submission,Group 3,,10.00,-,-
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Availability","Total [Total Pts: up to 30 Score] |664600",\
"HW1 [Total Pts: 10 Score] |664617","Feedback to Learner","Feedback Format"
"Léon","Ann","alee","0012","Yes","20","Needs Grading","<b>Good</b>","HTML"
"Roe","Bo","broe","0013","Yes","20","4.00","",""
"Poe","Cy","cpoe","0014","Yes","20","Exempt","",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,Teams,HW0 Points Grade <Numeric MaxPoints:5>,\
HW1 Points Grade <Numeric MaxPoints:10 Weight:4.5 Category:Homework>,End-of-Line Indicator
#0012,#alee,Léon,Ann,ann@example.org,Red,5,,#
#0013,#broe,Roe,Bo,bo@example.org,Red,5,,#
#0014,#cpoe,Poe,Cy,cy@example.org,Blue,5,,#
#0015,#cpoe2,Poe,Cy,cy2@example.org,Blue,5,,#
"""
