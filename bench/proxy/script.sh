# script.sh BASE_URL FIRST COUNT: makes distinct calls with no retry code, and prints how many failed.
failed=0
for n in $(seq "$2" $(($2 + $3 - 1))); do
  curl --silent --fail --output /dev/null "$1/measures?q=word$n" || failed=$((failed + 1))
done
echo "$failed"
