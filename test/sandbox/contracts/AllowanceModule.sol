// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface ModuleHost {
    function execTransactionFromModule(address to, uint256 value, bytes calldata data, uint8 operation)
        external
        returns (bool);
}

/// A stand-in for Safe's Allowance module, written from its ABI. It takes only transfers that the delegate sends itself.
contract AllowanceModule {
    string public constant VERSION = "0.1.1";

    struct Limit {
        uint96 amount;
        uint96 spent;
        uint16 period;
        uint32 start;
        uint16 uses;
    }

    mapping(address safe => mapping(address delegate => bool)) private isDelegate;
    mapping(address safe => mapping(address delegate => address[])) private listed;
    mapping(bytes32 => Limit) private limits;

    event ExecuteAllowanceTransfer(
        address indexed safe, address delegate, address token, address to, uint96 value, uint16 nonce
    );

    function addDelegate(address delegate) external {
        isDelegate[msg.sender][delegate] = true;
    }

    function removeDelegate(address delegate, bool withLimits) external {
        isDelegate[msg.sender][delegate] = false;
        address[] storage all = listed[msg.sender][delegate];
        for (uint256 i; withLimits && i < all.length; i++) deleteAllowance(delegate, all[i]);
    }

    function setAllowance(address delegate, address token, uint96 amount, uint16 period, uint32) external {
        require(isDelegate[msg.sender][delegate], "not a delegate");
        bytes32 key = keyOf(msg.sender, delegate, token);
        Limit memory limit = current(key);
        if (limit.uses == 0) {
            limit.uses = 1;
            listed[msg.sender][delegate].push(token);
        }
        if (limit.start == 0) limit.start = uint32(block.timestamp / 60);
        (limit.amount, limit.period) = (amount, period);
        limits[key] = limit;
    }

    function deleteAllowance(address delegate, address token) public {
        bytes32 key = keyOf(msg.sender, delegate, token);
        limits[key] = Limit(0, 0, 0, 0, limits[key].uses);
    }

    function getTokens(address safe, address delegate) external view returns (address[] memory) {
        return listed[safe][delegate];
    }

    function getTokenAllowance(address safe, address delegate, address token)
        external
        view
        returns (uint256[5] memory)
    {
        Limit memory limit = current(keyOf(safe, delegate, token));
        return [uint256(limit.amount), limit.spent, limit.period, limit.start, limit.uses];
    }

    function executeAllowanceTransfer(
        address safe,
        address token,
        address to,
        uint96 amount,
        address,
        uint96 payment,
        address delegate,
        bytes memory signature
    ) external {
        require(signature.length == 0 && payment == 0, "not supported");
        require(msg.sender == delegate && isDelegate[safe][delegate], "not a delegate");
        uint16 nonce = spend(keyOf(safe, delegate, token), amount);
        pay(ModuleHost(safe), token, to, amount);
        emit ExecuteAllowanceTransfer(safe, delegate, token, to, amount, nonce);
    }

    function spend(bytes32 key, uint96 amount) private returns (uint16 nonce) {
        Limit memory limit = current(key);
        limit.spent += amount;
        require(amount > 0 && limit.spent <= limit.amount, "over the limit");
        nonce = limit.uses++;
        limits[key] = limit;
    }

    function pay(ModuleHost safe, address token, address to, uint96 amount) private {
        bool paid = token == address(0)
            ? safe.execTransactionFromModule(to, amount, "", 0)
            : safe.execTransactionFromModule(token, 0, abi.encodeWithSignature("transfer(address,uint256)", to, amount), 0);
        require(paid, "the Safe did not pay");
    }

    function keyOf(address safe, address delegate, address token) private pure returns (bytes32) {
        return keccak256(abi.encode(safe, delegate, token));
    }

    function current(bytes32 key) private view returns (Limit memory limit) {
        limit = limits[key];
        uint32 periods = limit.period == 0 ? 0 : (uint32(block.timestamp / 60) - limit.start) / limit.period;
        if (periods > 0) (limit.spent, limit.start) = (0, limit.start + periods * limit.period);
    }
}
